import { Outbox } from "@outbox/client";
import { type Message, type NewDraft, withDeadline } from "@outbox/core";
import type { DiscordStandIn, ReceivedPost } from "@outbox/sandbox";
import type { Context } from "../context.ts";
import { readHomeFile } from "../home.ts";
import { outcomeLines } from "../output/messages.ts";
import { heading, indent, type Line, print } from "../output/print.ts";
import { ownCommand } from "./welcome.ts";

const patienceMs = 20_000;
const phone = "+12025550142";

/** Drafts three messages as an agent would, and shows what really became of them. */
export async function runDemo(context: Context, url: string, discord: DiscordStandIn, signIn?: string): Promise<void> {
  const tokens = readHomeFile(context.home, "tokens");
  const outbox = new Outbox({ url, token: tokens?.agent });
  // Numbers for fiction are too few to have a new one each time, and the gate would block the second text of a day.
  await new Outbox({ url, token: tokens?.operator }).request({ method: "PUT", path: `/v1/gate/exempt/${phone}` });
  // Each run has addresses and an order of its own, so that it is never taken for a repeat of the last.
  const order = Math.floor(Date.now() / 1000) % 100_000;
  const show = async (title: string, draft: NewDraft): Promise<Message> => {
    const message = await outbox.wait((await outbox.send(draft)).id, patienceMs);
    print(context, message, () => ["", heading(title), ...indent(outcomeLines(message))]);
    return message;
  };
  const command = `${ownCommand()} --sandbox`;
  await show("An agent drafts a mail", {
    to: `ana.${order}@example.com`,
    subject: `Order ${order}`,
    text: "Your refund is on its way.",
  });
  await show("and a text.", { to: phone, text: `Order ${order} arrives today.` });
  const dead = await show("The mail server refuses this one, so it becomes a dead letter,", {
    to: `refuse-once+${order}@example.com`,
    subject: `Invoice ${order}`,
    text: "Your invoice is ready.",
  });
  const posted = discord.received.waitFor((post) => JSON.stringify(post.embeds).includes(dead.id));
  const alarm = await withDeadline(posted, patienceMs, "The watchdog");
  print(context, { alarm }, () => [
    "",
    heading("and the watchdog posts this alarm to the sandbox's Discord."),
    ...postLines(alarm),
    "",
    heading("Now you. In another terminal, send your own:"),
    `  ${command} send --to you@example.com --subject Hello --text "My first mail" --wait`,
    heading("Or retry the dead letter, as an operator:"),
    `  ${command} retry ${dead.id}`,
    ...(signIn ? [heading("Or see it all in the console:"), `  ${signIn}`] : []),
    "",
    "Ctrl-C stops everything. The next start finds the data.",
  ]);
  discord.received.on((post) =>
    print(context, { alarm: post }, () => ["", heading("In the sandbox's Discord:"), ...postLines(post)]),
  );
}

function postLines({ embeds }: ReceivedPost): Line[] {
  const lines = embeds.flatMap(({ title, description }) => [title ?? "", ...(description ?? "").split("\n")]);
  return indent(lines.map((line) => line.replace(/^\*\*(.+?)\*\*/, "$1")));
}

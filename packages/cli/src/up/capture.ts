import { randomUUID } from "node:crypto";
import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { coalesced, describeError, type Log } from "@outbox/core";
import { type Captured, type CapturedMail, capturedFile } from "@outbox/core/console";
import type { DiscordStandIn, Received, ReceivedMail, SmtpStandIn, TwilioStandIn } from "@outbox/sandbox";

const mostKept = 50;
const mostCharacters = 100_000;
const gapMs = 1000;

interface Sources {
  smtp: SmtpStandIn;
  twilio: TwilioStandIn;
  discord: DiscordStandIn;
}

/** Keeps the latest that the stand-ins received in a file, for the console. Under load, most mail is never parsed. */
export function captureForConsole({ smtp, twilio, discord }: Sources, home: string, log: Log): void {
  const path = join(home, capturedFile);
  const latest = <Item>(received: Received<Item>): Item[] => {
    const items: Item[] = [];
    received.on((item) => {
      if (items.unshift(item) > mostKept) items.pop();
      save();
    });
    return items;
  };
  const [mails, texts, posts] = [latest(smtp.received), latest(twilio.received), latest(discord.received)] as const;
  const parsed = new WeakMap<ReceivedMail, CapturedMail>();

  const write = async (): Promise<void> => {
    const shown = [...mails];
    for (const mail of shown) if (!parsed.has(mail)) parsed.set(mail, await readMail(mail));
    const captured: Captured = {
      mails: shown.map((mail) => parsed.get(mail) as CapturedMail),
      texts: texts.map(({ sid, at, to, body }) => ({ id: sid, at: at.toISOString(), to, text: body })),
      alarms: posts.flatMap(({ id, at, embeds }) =>
        embeds.map(({ title, description }, index) => ({
          id: `${id}.${index}`,
          at: at.toISOString(),
          title: title ?? "",
          text: description ?? "",
        })),
      ),
    };
    await writeFile(`${path}.new`, JSON.stringify(captured), { mode: 0o600 });
    await rename(`${path}.new`, path);
  };
  const save = coalesced(
    () => write().catch((error) => log.warn({ error: describeError(error) }, "the console's sandbox page is behind")),
    gapMs,
  );
  save();
}

async function readMail({ raw, to, at }: ReceivedMail): Promise<CapturedMail> {
  const { default: PostalMime } = await import("postal-mime");
  const { subject, text, html, attachments } = await PostalMime.parse(raw);
  return {
    id: randomUUID(),
    at: at.toISOString(),
    to,
    subject,
    text: text?.slice(0, mostCharacters),
    html: html?.slice(0, mostCharacters),
    files: attachments.map(({ filename, mimeType }) => filename ?? mimeType),
    headers: raw.toString("utf8", 0, raw.indexOf("\r\n\r\n")),
  };
}

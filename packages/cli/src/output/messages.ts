import {
  evidenceMeanings,
  explain,
  type Mailbox,
  type Message,
  type MessageDetail,
  oneLine,
  type Receipt,
  type State,
  stateMeanings,
} from "@outbox/core";
import { dim, heading, indent, type Line, type Styled, shortTime, table } from "./print.ts";

const styles: Record<State, Styled["style"]> = {
  draft: "yellow",
  held: "yellow",
  blocked: "red",
  queued: "yellow",
  sending: "yellow",
  retrying: "yellow",
  sent: "green",
  delivered: "green",
  bounced: "red",
  unconfirmed: "red",
  dead: "red",
  cancelled: "dim",
};

export function stateLabel(state: State): Styled {
  return { text: state, style: styles[state] };
}

export function outcomeLines(message: Message): Line[] {
  const { id, state, reason, receipt, recipients, duplicate, sandbox } = message;
  const mixed = recipients.some((recipient) => recipient.state !== state);
  const notes = [sandbox && "sandbox", duplicate && "a repeat of an earlier draft"].filter(Boolean);
  return [
    [
      stateLabel(state),
      `  ${id}  to ${recipients.map(({ address }) => address).join(", ")}`,
      dim(notes.length > 0 ? `  (${notes.join("; ")})` : ""),
    ],
    ...(mixed
      ? indent(table(recipients.map((one) => [stateLabel(one.state), one.address, one.reason?.message ?? ""])))
      : [reason ? `${stateMeanings[state]} Reason: ${reason.message}` : stateMeanings[state]]),
    ...(receipt ? receiptLines(receipt) : []),
  ];
}

function receiptLines({ provider, id, response, evidence, segments, price, errorCode }: Receipt): Line[] {
  const details = [
    provider === "operator" && "It rests on an operator's word.",
    evidence && `It rests on ${evidenceMeanings[evidence]}.`,
    segments && `Segments: ${segments}.`,
    price && `Price: ${price.amount} ${price.currency}.`,
    errorCode && `Error code: ${errorCode}.`,
  ].filter(Boolean);
  return [`Receipt from ${provider}: ${id}  "${response}"`, ...(details.length > 0 ? [dim(details.join(" "))] : [])];
}

export function listLines(messages: Message[]): Line[] {
  const header = ["ID", "STATE", "CREATED", "AGENT", "TO", "SUBJECT OR REASON"].map(dim);
  const rows = messages.map(({ id, state, createdAt, agent, recipients, subject, reason }) => [
    id,
    stateLabel(state),
    shortTime(createdAt),
    agent,
    oneLine(recipients[0]?.address ?? "", 40) + (recipients.length > 1 ? ` +${recipients.length - 1}` : ""),
    oneLine(reason?.message ?? subject ?? "", 60),
  ]);
  return table([header, ...rows]);
}

export function detailLines(message: MessageDetail): Line[] {
  const names = (mailboxes?: Mailbox[]): string | undefined =>
    mailboxes?.map(({ name, address }) => (name ? `${name} <${address}>` : address)).join(", ");
  const fields = {
    Agent: message.agent,
    Account: `${message.channel}/${message.account}`,
    Kind: message.kind,
    Key: message.key,
    From: message.from,
    To: names(message.to),
    Cc: names(message.cc),
    Bcc: names(message.bcc),
    "Reply to": names(message.replyTo),
    Subject: message.subject,
    Content: message.erasedAt && `erased at ${shortTime(message.erasedAt)}`,
    Attached: message.attachments?.map(({ filename, size }) => `${filename} (${size} bytes)`).join(", "),
    Due: shortTime(message.dueAt),
    Expires: shortTime(message.expiresAt),
    Corrects: message.corrects,
    "Corrected by": message.corrections?.map(({ address, id }) => `${id} (for ${address})`).join(", "),
    "Likely fix": message.needsReview && message.reason ? explain(message.reason.code).fix : undefined,
  };
  const section = (title: string, body?: string): Line[] =>
    body ? ["", heading(title), ...indent(body.split(/\r?\n/))] : [];
  return [
    ...outcomeLines(message),
    "",
    ...table(Object.entries(fields).flatMap(([label, value]) => (value ? [[dim(label), value]] : []))),
    ...section("Text", message.text),
    ...section("HTML", message.html),
    "",
    heading("History"),
    ...indent(
      table(
        message.history.map(({ at, state, event, actor, reason, receipt }) => [
          shortTime(at),
          stateLabel(state),
          event,
          actor,
          (event === "accepted" ? receipt?.response : (reason?.message ?? receipt?.response)) ?? "",
        ]),
      ),
    ),
  ];
}

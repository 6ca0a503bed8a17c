import type { Mailbox } from "@outbox/core";

/** The same on every attempt, so that a mailbox or a bounce can be matched to the message. */
export function messageIdOf(id: string, from: Mailbox): string {
  return `<${id}@${from.address.slice(from.address.lastIndexOf("@") + 1)}>`;
}

/** What SES puts before the @ of its own Message-ID. nodemailer finds it only if the host's name is Amazon's. */
export function sesMessageId(reply: string): string | undefined {
  return /^250 Ok ([0-9a-f]{16}(?:-[0-9a-f]+)+)$/i.exec(reply.trim())?.[1];
}

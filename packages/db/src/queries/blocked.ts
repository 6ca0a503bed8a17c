import { type Message, type Reason, Refusal } from "@outbox/core";

export interface GateDetail {
  earlier?: string;
  reopensAt?: string;
  countedAs?: string;
}

/** A model reads this. It must not look like success, nor invite a reworded draft. */
export function blockedRefusal(message: Message, detail: GateDetail | null): Refusal {
  const { id } = message;
  const reason = message.reason as Reason;
  const { earlier, reopensAt } = detail ?? {};
  const reached = message.recipients.filter(({ state }) => state === "sent" || state === "delivered");
  const verdict = reached.length > 0 ? `Sent only to ${reached.map(({ address }) => address).join(", ")}` : "Not sent";
  return new Refusal("blocked", `${verdict}: message ${id} is blocked. ${reason.message}`, {
    id,
    reason,
    earlier,
    reopensAt,
    fix: `Do not reword or resend it. ${wayOut(message, detail?.countedAs)}`,
  });
}

function wayOut({ id, agent, kind, reason }: Message, countedAs = kind): string {
  const release = `An operator can release it with "outbox approve ${id}"`;
  switch (reason?.code) {
    case "suppressed":
      return 'Only an operator can lift a suppression, with "outbox suppress remove".';
    case "forbidden_kind":
      return `Do not give it another kind either. ${release}, or lift the decision with "outbox decision lift".`;
    case "daily_limit":
      return `${release}, or raise the limit with "outbox agent set ${agent} --daily-limit N".`;
    case "recipient_not_allowed":
      return `${release}, or allow the recipient with "outbox agent set ${agent} --allow PATTERN".`;
    case "rate_gate":
      if (countedAs !== kind && (kind === "reply" || kind === "otp")) {
        const thread = kind === "reply" ? ", and for mail only with inReplyTo" : "";
        return `${release}. It counted as general: ${kind} applies once granted with "outbox agent set ${agent} --kind ${kind}"${thread}.`;
      }
      return `${release}, or declare a kind for messages that recur with "outbox gate set KIND --limit N --per 24h". Any other kind counts as general.`;
    default:
      return `${release}.`;
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { OutboxUnreachable } from "@outbox/client";

const callers = 24;
const areaCodes = [212, 213, 312, 404, 415, 503, 512, 617, 702, 808];

/** Every fifth is a text, and every tenth a mail to three people. No two drafts share a recipient. */
function draftNumber(number) {
  const common = { key: `draft-${number}`, text: `Your order number ${number} is on its way.` };
  if (number % 5 === 0) {
    const serial = number / 5;
    return { ...common, to: [`+1${areaCodes[serial % 10]}${5_550_000 + Math.floor(serial / 10)}`] };
  }
  const names = number % 10 === 1 ? ["ana", "ben", "cai"] : ["ana"];
  return { ...common, subject: "Your order", to: names.map((name) => `${name}${number}@example.com`) };
}

/** Agents that draft over HTTP, and repeat a draft under its key until the API has acknowledged it. */
export function createTraffic(stack, givenUp) {
  const acknowledged = [];
  let drafted = 0;

  const insist = async (draft) => {
    while (!givenUp.aborted) {
      try {
        const { id } = await stack.client().send(draft);
        return acknowledged.push({ id, recipients: draft.to });
      } catch (error) {
        if (!(error instanceof OutboxUnreachable)) throw error;
        await sleep(250);
      }
    }
  };

  return {
    acknowledged,
    /** Resolves when this many drafts, counted from the start of the run, are acknowledged. */
    async draftUpTo(total) {
      const caller = async () => {
        while (drafted < total && !givenUp.aborted) await insist(draftNumber(drafted++));
      };
      await Promise.all(Array.from({ length: callers }, caller));
    },
  };
}

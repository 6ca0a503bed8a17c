import type { Envelope } from "../message.ts";
import { limits } from "./limits.ts";
import { invalid, shown } from "./refusals.ts";
import type { DraftInput } from "./schema.ts";
import { requireLength } from "./strings.ts";

/** The references end with the parent, as RFC 5322 asks. */
export function parseThread(input: DraftInput): Pick<Envelope, "inReplyTo" | "references"> {
  if (!input.inReplyTo && !input.references) return {};
  const typed = [input.references ?? []].flat().join(" ");
  requireLength("references", typed, limits.references * limits.messageIdLength);
  const earlier = (typed.match(/<[^<>\s]*>|[^\s,]+/g) ?? []).map((id) => parseMessageId("references", id));
  if (earlier.length > limits.references) {
    throw invalid("references", `has more than ${limits.references} Message-IDs`, "Keep the first and the latest.");
  }
  if (!input.inReplyTo) return earlier.length > 0 ? { references: [...new Set(earlier)] } : {};
  const inReplyTo = parseMessageId("inReplyTo", input.inReplyTo.trim());
  return { inReplyTo, references: [...new Set(earlier.filter((id) => id !== inReplyTo)), inReplyTo] };
}

function parseMessageId(field: string, typed: string): string {
  requireLength(field, typed, limits.messageIdLength);
  // With neither brackets nor an @, it is some provider's own id, which threads nothing.
  const id = typed.includes("@") && !typed.startsWith("<") ? `<${typed}>` : typed;
  if (!/^<[!-;=?-~]+>$/.test(id)) {
    const fix = "Copy the Message-ID header of the earlier mail, as <4f2a@mail.example.com>.";
    throw invalid(field, `has ${shown(typed)}, which is not one Message-ID`, fix);
  }
  return id;
}

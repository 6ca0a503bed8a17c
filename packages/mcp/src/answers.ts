import type { CallToolResult, ToolAnnotations } from "@modelcontextprotocol/server";
import { OutboxError, OutboxUnreachable } from "@outbox/client";
import type { z } from "zod";

export const readsOnly: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

/** A sentence for the model, then facts for a program. Some hosts show only the facts, so they carry it too. */
export function answer(sentence: string, facts: object, isError = false): CallToolResult {
  return { content: [{ type: "text", text: sentence }], structuredContent: { summary: sentence, ...facts }, isError };
}

/** Turns whatever goes wrong into an answer that says whether to try again. */
export async function answering(work: () => Promise<CallToolResult>): Promise<CallToolResult> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof OutboxError) return answer(`${error.message} ${advice(error)}`.trim(), error.problem, true);
    if (!(error instanceof OutboxUnreachable)) throw error;
    const facts = { code: "unreachable", arrived: error.arrived };
    return answer(`${error.message} Try again later, with exactly the same arguments.`, facts, true);
  }
}

function advice({ code }: OutboxError): string {
  if (code === "blocked" || code === "halted") return "";
  const isTheModels = ["invalid", "too_large", "bad_request", "key_conflict"].includes(code);
  return isTheModels
    ? "Nothing was done. Correct it and call again."
    : "Nothing was done, and the same call will not help.";
}

type Input<Schema extends z.ZodType> = Pick<Schema, "~standard">;

/** Every tool's arguments come through here. Models write null or "" for an argument that they leave out. */
export function checked<Schema extends z.ZodType>(
  schema: Schema,
  validate: (given: object) => unknown = schema["~standard"].validate,
): Input<Schema> {
  const present = (given: unknown): object =>
    Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== null && value !== ""));
  return { "~standard": { ...schema["~standard"], validate: (given: unknown) => validate(present(given)) } } as Schema;
}

/**
 * Advertises the schema but leaves the checking to the API, which reads input as models really write it (a list where a
 * string was asked for) and names the fix when it cannot.
 */
export function checkedByApi<Schema extends z.ZodType>(schema: Schema): Input<Schema> {
  return checked(schema, (value) => ({ value }));
}

import type { z } from "zod";
import type { Refusal } from "../refusal.ts";
import { limits } from "./limits.ts";
import { invalid } from "./refusals.ts";
import { attachmentSchema, type DraftInput, draftSchema } from "./schema.ts";
import { isBlank } from "./strings.ts";
import { unknownField } from "./unknown-field.ts";

const draftFields = Object.keys(draftSchema.shape);
const attachmentFields = Object.keys(attachmentSchema.shape);

const longestList = new Map<string, number>([
  ["attachments", limits.attachments],
  ["references", limits.references],
  ["metadata", Number.POSITIVE_INFINITY],
]);

/** Checks names and types, and leaves out what is null or empty: models fill in every field they are offered. */
export function parseShape(input: unknown): DraftInput {
  if (!isRecord(input)) {
    throw invalid(
      "draft",
      "is not a JSON object",
      'Send an object such as {"to": "ana@example.com", "text": "Hello"}.',
    );
  }
  const given: Record<string, unknown> = {};
  for (const name of Object.keys(input)) {
    const value = input[name];
    if (isAbsent(value)) continue;
    if (!draftFields.includes(name)) throw unknownField("", name, draftFields);
    given[name] = Array.isArray(value) ? boundedList(name, value) : value;
  }
  const result = draftSchema.safeParse(given);
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misnamed field also leaves the right one missing, and its name says more.
  throw refusalFor(
    issues.find((issue) => issue.code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue),
    given,
  );
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function isNothing(value: unknown): boolean {
  return value === null || value === undefined || (typeof value === "string" && isBlank(value));
}

function isAbsent(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isNothing);
  return isNothing(value) || (isRecord(value) && Object.keys(value).length === 0);
}

// zod would visit every item, and describe each bad one, before it looked at the length.
function boundedList(name: string, list: unknown[]): unknown[] {
  const limit = longestList.get(name) ?? limits.recipients;
  if (list.length > limit) throw invalid(name, `has ${list.length} items; the limit is ${limit}`, "Send fewer.");
  return list;
}

function refusalFor(issue: z.core.$ZodIssue, given: Record<string, unknown>): Refusal {
  const [name, index, inner] = issue.path;
  const field = `${String(name)}${index === undefined ? "" : `[${String(index)}]`}${inner ? `.${String(inner)}` : ""}`;
  if (["to", "cc", "bcc", "replyTo"].includes(String(name))) {
    return invalid(
      String(name),
      String(name) in given ? "is neither a string nor a list of addresses" : "is missing",
      'Write "Ana <ana@example.com>" or a list of such strings. For a text, write "+12025550103".',
    );
  }
  switch (issue.code) {
    case "unrecognized_keys":
      return unknownField(`${field}.`, issue.keys[0] ?? "", attachmentFields);
    case "invalid_value":
      return invalid(field, "has an unknown value", `Use one of: ${issue.values.join(", ")}.`);
    default:
      return invalid(field, "is missing or has the wrong type", `Give ${expectation(issue)}.`);
  }
}

function expectation(issue: z.core.$ZodIssue): string {
  if (issue.code !== "invalid_type") return "a string or a list of strings";
  if (issue.expected === "boolean") return "true or false, without quotes";
  return issue.expected === "string" ? "a string" : "a list of {filename, content} objects, with content in base64";
}

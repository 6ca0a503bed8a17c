import { limits } from "./limits.ts";
import { invalid } from "./refusals.ts";
import { isRecord } from "./shape.ts";
import { requireStorable } from "./strings.ts";

/** Refuses what jsonb cannot hold, and stops early on what is too large or too deep. */
export function checkMetadata(metadata: unknown): void {
  let leastBytes = 0;
  const requireSize = (bytes: number): void => {
    if (bytes > limits.metadataBytes) {
      throw invalid(
        "metadata",
        `is larger than ${limits.metadataBytes} bytes`,
        "Keep ids in it, and the data elsewhere.",
      );
    }
  };
  const visit = (value: unknown, depth: number): void => {
    leastBytes += typeof value === "string" ? value.length + 1 : 1;
    requireSize(leastBytes);
    if (typeof value === "string") {
      requireStorable("metadata", value);
    } else if (Array.isArray(value) || isRecord(value)) {
      if (depth === limits.metadataDepth) {
        throw invalid("metadata", `is nested more than ${limits.metadataDepth} deep`, "Flatten it.");
      }
      if (!Array.isArray(value)) for (const key of Object.keys(value)) visit(key, depth);
      for (const item of Array.isArray(value) ? value : Object.values(value)) visit(item, depth + 1);
    } else if (value !== null && value !== undefined && typeof value !== "boolean" && !Number.isFinite(value)) {
      throw invalid("metadata", "holds a value that JSON cannot express", "Write that value as a string.");
    }
  };
  visit(metadata, 0);
  requireSize(Buffer.byteLength(JSON.stringify(metadata)));
}

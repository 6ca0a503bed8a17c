import { createReadStream } from "node:fs";
import { describeError, Refusal } from "@outbox/core";

/** A file, or standard input for `-`. It stops reading at the limit, so that an endless pipe is refused too. */
export async function readInput(field: string, path: string, mostMb = 10): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > mostMb * 2 ** 20) break;
    }
  } catch (error) {
    throw new Refusal("invalid", `${field}: ${describeError(error)}`, { field, fix: "Check the path." });
  }
  if (size <= mostMb * 2 ** 20) return Buffer.concat(chunks);
  throw new Refusal("too_large", `${field}: ${nameOf(path)} is over ${mostMb} MB.`, { field, fix: "Make it smaller." });
}

export async function readText(field: string, path: string, mostMb?: number): Promise<string> {
  const bytes = await readInput(field, path, mostMb);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal("invalid", `${field}: ${nameOf(path)} is not UTF-8 text.`, { field, fix: "Save it as UTF-8." });
  }
}

function nameOf(path: string): string {
  return path === "-" ? "standard input" : path;
}

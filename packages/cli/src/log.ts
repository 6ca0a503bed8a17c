import { coalesced, type Environment, type Log } from "@outbox/core";
import pino from "pino";

/** Writes to standard error: JSON lines, or on a terminal something a person can read. */
export async function createLog(env: Environment, service: string, sandbox: boolean): Promise<Log> {
  const level = env.choice("OUTBOX_LOG_LEVEL", ["debug", "info", "warn", "error", "silent"]) ?? "info";
  const format = env.choice("OUTBOX_LOG_FORMAT", ["json", "pretty"]) ?? (process.stderr.isTTY ? "pretty" : "json");
  const options = { level, name: service, base: sandbox ? { sandbox } : {}, timestamp: pino.stdTimeFunctions.isoTime };
  if (format === "json") return pino<never>(options, batchedStandardError());
  const { default: pretty } = await import("pino-pretty");
  return pino<never>(options, pretty({ destination: 2, sync: true, singleLine: true, translateTime: "SYS:HH:MM:ss" }));
}

/** A lone line is written at once. A busy relay's lines share writes, which otherwise cost a tenth of its time. */
function batchedStandardError(): pino.DestinationStream {
  const destination = pino.destination({ dest: 2, sync: false, minLength: 8192 });
  const flush = coalesced(async () => destination.flush(), 20);
  return {
    write(line) {
      destination.write(line);
      flush();
    },
  };
}

export { OutboxError, OutboxUnreachable } from "./errors.ts";
export { Outbox, type OutboxOptions } from "./outbox.ts";

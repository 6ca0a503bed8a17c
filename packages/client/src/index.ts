export type {
  Channel,
  HistoryEntry,
  Message,
  MessageDetail,
  MessageFilter,
  MessagePage,
  NewDraft,
  Problem,
  Reason,
  Receipt,
  RecipientHistory,
  State,
  Status,
} from "@outbox/core";
export { NotSent, OutboxError, OutboxUnreachable } from "./errors.ts";
export { isProblem, Outbox, type OutboxOptions } from "./outbox.ts";

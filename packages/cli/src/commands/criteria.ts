import { states } from "@outbox/core";
import { type Command, Option } from "commander";

/** The filters that `list` and the review commands share. */
export function withCriteria(command: Command): Command {
  return command
    .addOption(new Option("--state <state>", "in this state").choices(states))
    .option("--code <code>", "with this cause, as outbox review names it")
    .option("--agent <name>", "drafted by this agent")
    .option("--account <name>", "on this account")
    .option("--to <recipient>", "to this address or number, also as cc or bcc")
    .option("--key <key>", "with this idempotency key")
    .option("--kind <kind>", "of this kind");
}

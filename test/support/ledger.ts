import { expect } from "vitest";
import { outboxBin } from "./processes.ts";
import { prepareStack } from "./stack.ts";

/** The command, for use inside a job's shell script. */
export const outbox = `"${process.execPath}" "${outboxBin}"`;

/** Shell that prints a receipt. */
export function receipt(output, evidence = "read back 42 rows", status = "COMPLETE") {
  return `printf '%s\\n' 'TASK RECEIPT' 'status: ${status}' "output: ${output}" 'evidence: ${evidence}'`;
}

/** A running API and relay. The test starts the watchdog, so that what it has staged is announced in few posts. */
export async function ledgerStack() {
  const stack = await prepareStack();
  await Promise.all([stack.start("api"), stack.start("relay")]);
  const asOperator = stack.client(stack.operator);
  const failing = async () =>
    (await asOperator.request({ method: "GET", path: "/v1/incidents" })).incidents.filter(
      ({ state }) => state === "open",
    );
  return Object.assign(stack, {
    ledger: stack.client().ledger,
    operatorLedger: asOperator.ledger,
    bot: (...args) => stack.cli(stack.agent, args),
    ana: (...args) => stack.cli(stack.operator, args),
    job: (task, flags, script) => stack.cli(stack.agent, ["run", task, "--json", ...flags, "--", "sh", "-c", script]),
    /** Waits until just these checks have open incidents. Every other is quiet. */
    onlyOpen: (...checks) =>
      expect.poll(async () => (await failing()).map(({ check }) => check).sort()).toEqual(checks.sort()),
  });
}

import { Received } from "./received.ts";
import type { Script } from "./script.ts";

export const loopback = "127.0.0.1";

export interface StandInOptions<Item, Step, Fault> {
  /** A free port by default. */
  port?: number;
  /** How many items `received.all` holds: the newest 1,000 by default, `Infinity` for all, 0 for none. */
  keep?: number;
  /** A history to continue, such as that of a closed stand-in. It keeps its own bound. */
  received?: Received<Item>;
  script?: Script<Step, Fault>;
}

export interface Scripted<Item, Step, Fault> {
  readonly received: Received<Item>;
  /** May be replaced at any time; open connections follow the new one from their next step. */
  script: Script<Step, Fault> | undefined;
}

export interface StandIn<Item, Step, Fault> extends Scripted<Item, Step, Fault> {
  readonly url: string;
  readonly port: number;
  /** Frees the port and cuts every connection, hung ones too. */
  close(): Promise<void>;
}

export function scripted<Item, Step, Fault>(options: StandInOptions<Item, Step, Fault>): Scripted<Item, Step, Fault> {
  return { received: options.received ?? new Received(options.keep), script: options.script };
}

export async function askScript<Item, Step, Fault>(
  standIn: Scripted<Item, Step, Fault>,
  step: Step,
): Promise<Fault | undefined> {
  return (await standIn.script?.(step)) ?? undefined;
}

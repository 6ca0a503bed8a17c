import type { Received } from "./received.ts";

// biome-ignore lint/suspicious/noConfusingVoidType: a script that only waits has no return statement
type Decision<Fault> = Fault | undefined | void;

/** Called before each protocol step is answered. The step waits for it, and goes on as usual unless it returns a fault. */
export type Script<Step, Fault> = (step: Step) => Decision<Fault> | Promise<Decision<Fault>>;

export interface Storing {
  /** Stores the message in spite of the fault. Read only at a step that decides a message's fate. */
  store?: boolean;
}

/** No answer at all: a TCP reset, an orderly close, or an open socket that stays silent. */
export interface Interruption {
  kind: "reset" | "close" | "hang";
}

/** Stores the message unless a fault prevents it, and returns the fault that takes the place of the receipt. */
export async function storeUnlessFaulted<Item, Fault extends Storing>(
  received: Received<Item>,
  item: Item,
  fault: Fault | undefined,
  askOnceStored: () => Promise<Fault | undefined>,
): Promise<Fault | undefined> {
  if (!fault || fault.store) received.add(item);
  return fault ?? askOnceStored();
}

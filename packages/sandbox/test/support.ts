import { onTestFinished } from "vitest";

export async function closedAfterTest<StandIn extends { close(): Promise<void> }>(
  starting: Promise<StandIn>,
): Promise<StandIn> {
  const standIn = await starting;
  onTestFinished(() => standIn.close());
  return standIn;
}

/** A moment that one side of a test announces and the other awaits. */
export function signal(): { fire: () => void; fired: Promise<void> } {
  let fire = (): void => {};
  const fired = new Promise<void>((resolve) => {
    fire = resolve;
  });
  return { fire, fired };
}

/** A script that returns the fault whenever the named step comes. */
export function faultAt<const Fault>(name: string, fault: Fault): (step: { step: string }) => Fault | undefined {
  return ({ step }) => (step === name ? fault : undefined);
}

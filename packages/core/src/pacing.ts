/**
 * Returns a trigger for `task`. The task never overlaps itself, and rests `gapMs` between runs.
 * A trigger that comes meanwhile forces one more run, so none is lost. The task must not reject.
 */
export function coalesced(task: () => Promise<void>, gapMs = 0): () => void {
  let running = false;
  let again = false;
  const run = async (): Promise<void> => {
    running = true;
    do {
      again = false;
      await task();
      if (gapMs > 0) await new Promise((resolve) => setTimeout(resolve, gapMs));
    } while (again);
    running = false;
  };
  return () => {
    if (running) again = true;
    else void run();
  };
}

/** Stops waiting for `work` after `ms`. It does not stop the work. */
export async function withDeadline<Value>(work: Promise<Value>, ms: number, what: string): Promise<Value> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`${what} gave no answer in time.`)), ms);
  });
  try {
    return await Promise.race([work, deadline]);
  } finally {
    clearTimeout(timer);
  }
}

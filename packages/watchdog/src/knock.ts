import { describeError } from "@outbox/core";

/** Requests a URL, and gives what went wrong, if anything. It never throws. */
export async function knock(url: string): Promise<string | undefined> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
    const text = await response.text();
    if (!response.ok) return `It answered ${response.status}.`;
    // The hosted Healthchecks.io says so with a 200.
    return text === "OK (not found)" ? "It does not know this check." : undefined;
  } catch (error) {
    return describeError((error as Error).cause ?? error);
  }
}

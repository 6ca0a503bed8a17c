import pRetry from "p-retry";
import { OutboxError, OutboxUnreachable } from "./errors.ts";

export interface Patience {
  /** How long to keep trying while the API is away. The default is a minute. */
  retryForMs?: number;
  /** Called before the first retry. */
  onRetry?(error: Error): void;
}

/** Repeats a request that is safe to repeat. Once one try may have arrived, so may the request as a whole. */
export async function persist<Answer>(
  request: () => Promise<Answer>,
  { retryForMs = 60_000, onRetry }: Patience,
  verdicts: Record<OutboxUnreachable["arrived"], string>,
): Promise<Answer> {
  let arrived: OutboxUnreachable["arrived"] = "no";
  try {
    return await pRetry(request, {
      retries: Number.POSITIVE_INFINITY,
      maxRetryTime: retryForMs,
      minTimeout: 100,
      maxTimeout: 2000,
      randomize: true,
      onFailedAttempt: ({ error }) => {
        if (error instanceof OutboxUnreachable && error.arrived === "unknown") arrived = "unknown";
      },
      shouldRetry: ({ error, attemptNumber }) => {
        if (isPassing(error) && attemptNumber === 1) onRetry?.(error);
        return isPassing(error);
      },
    });
  } catch (error) {
    throw isPassing(error) ? new OutboxUnreachable(`${error.message} ${verdicts[arrived]}`, arrived) : error;
  }
}

function isPassing(error: unknown): error is Error {
  return error instanceof OutboxUnreachable || (error instanceof OutboxError && error.code === "too_many_requests");
}

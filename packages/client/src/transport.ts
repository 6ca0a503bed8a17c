import { describeError, type Problem } from "@outbox/core";
import { OutboxError, OutboxUnreachable } from "./errors.ts";

export interface Request {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  query?: object;
  body?: unknown;
  /** How long the API has been asked to hold its answer. */
  holdMs?: number;
}

/** Failures that come before a byte of the request is written. */
const neverArrived = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT/;

/** One request, with no retry. */
export async function call<Answer>(
  url: string,
  token: string | undefined,
  request: Request,
  timeoutMs: number,
): Promise<Answer> {
  const query = Object.entries(request.query ?? {}).filter(([, value]) => value !== undefined);
  const search = query.length > 0 ? `?${new URLSearchParams(query)}` : "";
  const init = {
    method: request.method,
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: request.body === undefined ? undefined : JSON.stringify(request.body),
    signal: AbortSignal.timeout(timeoutMs + (request.holdMs ?? 0)),
  };
  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(`${url}${request.path}${search}`, init);
    answer = await response.json();
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    const arrived = neverArrived.test(String((cause as { code?: unknown }).code)) ? "no" : "unknown";
    const detail = error instanceof SyntaxError ? "its answer is not JSON" : describeError(cause);
    throw new OutboxUnreachable(`The outbox at ${url} cannot be reached: ${detail}.`, arrived);
  }
  if (response.ok) return answer as Answer;
  const problem = answer as Problem | null;
  if (response.status < 500 && problem?.code && problem.detail) throw new OutboxError(problem);
  throw new OutboxUnreachable(
    `The outbox at ${url} answered ${response.status}. ${problem?.detail ?? ""}`.trim(),
    "unknown",
  );
}

import { Outbox, OutboxError } from "@outbox/client";
import type { Session } from "@outbox/core/console";
import { root } from "./router.tsx";
import { Store } from "./store.ts";

/** It has no token: the browser adds the session's cookie, which no script can read. */
const outbox = new Outbox({ url: root });

/** Null when signed out, and undefined until that is known. */
export const session = new Store<Session | null | undefined>(undefined);

/** Rises with each change that this page makes, so that everything on it is read again at once. */
export const changes = new Store(0);

export function get<Answer>(path: string, query?: object): Promise<Answer> {
  return outbox.request<Answer>({ method: "GET", path, query }).catch(noticeSignOut);
}

/** A POST that changes nothing. */
export function ask<Answer>(path: string, body: object): Promise<Answer> {
  return outbox.request<Answer>({ method: "POST", path, body }).catch(noticeSignOut);
}

export function change<Answer>(method: "POST" | "PUT" | "DELETE", path: string, body: object = {}): Promise<Answer> {
  return outbox
    .request<Answer>({ method, path, body })
    .catch(noticeSignOut)
    .finally(() => changes.set(changes.value + 1));
}

function noticeSignOut(error: unknown): never {
  if (error instanceof OutboxError && error.code === "unauthorized") session.set(null);
  throw error;
}

export function describeFailure(error: unknown): string {
  return error instanceof OutboxError
    ? error.message
    : "The API, or its database, does not answer. Check your connection, and that `outbox up` is running.";
}

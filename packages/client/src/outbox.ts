import {
  type Message,
  type MessageDetail,
  type MessageFilter,
  type MessagePage,
  movingStates,
  type PauseScope,
  type ReviewAction,
  type ReviewOptions,
  type Status,
} from "@outbox/core";
import { call, type Request } from "./transport.ts";

export interface OutboxOptions {
  url: string;
  token?: string;
}

const longestHoldMs = 30_000;

export class Outbox {
  readonly #url: string;
  readonly #token?: string;

  constructor({ url, token }: OutboxOptions) {
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  /** Resolves when the draft is stored, which is not yet sent. */
  send(draft: unknown): Promise<Message> {
    return this.request({ method: "POST", path: "/v1/messages", body: draft });
  }

  get(id: string): Promise<MessageDetail> {
    return this.request({ method: "GET", path: messagePath(id) });
  }

  /** Gives the message once it has stopped moving, or as it stands when the time is up. */
  async wait(id: string, timeoutMs: number): Promise<MessageDetail> {
    const deadline = Date.now() + timeoutMs;
    for (;;) {
      const holdMs = Math.max(0, Math.min(longestHoldMs, deadline - Date.now()));
      const query = { wait: `${holdMs}ms` };
      const message = await this.request<MessageDetail>({ method: "GET", path: messagePath(id), query, holdMs });
      if (!movingStates.includes(message.state) || Date.now() >= deadline) return message;
    }
  }

  list(filter: MessageFilter = {}): Promise<MessagePage> {
    return this.request({ method: "GET", path: "/v1/messages", query: filter });
  }

  /** Every action but `cancel` needs an operator's token. */
  review(id: string, action: ReviewAction, options: ReviewOptions = {}): Promise<Message> {
    return this.request({ method: "POST", path: `${messagePath(id)}/${action}`, body: options });
  }

  status(): Promise<Status> {
    return this.request({ method: "GET", path: "/v1/status" });
  }

  setPaused(paused: boolean, scope: PauseScope = {}): Promise<{ paused: boolean }> {
    return this.request({ method: "POST", path: paused ? "/v1/pause" : "/v1/resume", body: scope });
  }

  /** Any route of the API. /openapi.json describes them. */
  request<Answer>(request: Request): Promise<Answer> {
    return call(this.#url, this.#token, request);
  }
}

function messagePath(id: string): string {
  return `/v1/messages/${encodeURIComponent(id)}`;
}

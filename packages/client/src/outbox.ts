import {
  type FullStatus,
  generatedKeyPrefix,
  type Message,
  type MessageDetail,
  type MessageFilter,
  type MessagePage,
  movingStates,
  type NewDraft,
  type PauseScope,
  type Problem,
  type Receipt,
  type RecipientHistory,
  type ReviewAction,
  type ReviewOptions,
} from "@outbox/core";
import { setting } from "./environment.ts";
import { NotSent } from "./errors.ts";
import { Ledger } from "./ledger.ts";
import { type Patience, persist } from "./persist.ts";
import { call, type Request } from "./transport.ts";

export interface OutboxOptions extends Patience {
  /** The default is OUTBOX_URL, or else the local API. */
  url?: string;
  /** The default is OUTBOX_TOKEN. */
  token?: string;
  /** How long one request may go unanswered. The default is 30 seconds. */
  timeoutMs?: number;
}

const longestHoldMs = 30_000;

const queueingVerdicts = {
  no: "Nothing was queued.",
  unknown: "It may have been queued. Repeating the same draft is safe: it will not be sent twice.",
};

export function isProblem(result: Message | Problem): result is Problem {
  return "code" in result;
}

export class Outbox {
  readonly ledger: Ledger;
  readonly #url: string;
  readonly #token?: string;
  readonly #timeoutMs: number;
  readonly #patience: Patience;

  constructor({ url, token, timeoutMs = 30_000, ...patience }: OutboxOptions = {}) {
    this.#url = (url ?? setting("OUTBOX_URL") ?? "http://127.0.0.1:7480").replace(/\/+$/, "");
    this.#token = token ?? setting("OUTBOX_TOKEN");
    this.#timeoutMs = timeoutMs;
    this.#patience = patience;
    this.ledger = new Ledger((request) => this.request(request), patience);
  }

  /** The same client, with other patience. */
  with(options: Omit<OutboxOptions, "url" | "token">): Outbox {
    return new Outbox({
      url: this.#url,
      token: this.#token ?? "",
      timeoutMs: this.#timeoutMs,
      ...this.#patience,
      ...options,
    });
  }

  /**
   * Resolves when the draft is stored, which is not yet sent. Throws `OutboxError` if it is invalid or blocked, and
   * `OutboxUnreachable` if the API stays away.
   */
  async send(given: NewDraft): Promise<Message> {
    const draft = withRun(given);
    const body = withKey(draft);
    return asOwn(await this.#queue<Message>("/v1/messages", body), draft, body);
  }

  /** Up to 1,000 drafts. Each stands alone, and gets a message or a problem, in order. */
  async sendBatch(given: NewDraft[]): Promise<(Message | Problem)[]> {
    const drafts = given.map(withRun);
    const messages = drafts.map(withKey);
    const { results } = await this.#queue<{ results: (Message | Problem)[] }>("/v1/messages/batch", { messages });
    return results.map((result, index) => (isProblem(result) ? result : asOwn(result, drafts[index], messages[index])));
  }

  /** The provider's receipt. Throws `NotSent` if the message ends otherwise, or the time is up. */
  async receipt(id: string, timeoutMs?: number): Promise<Receipt> {
    const message = await this.wait(id, timeoutMs);
    if (message.receipt && (message.state === "sent" || message.state === "delivered")) return message.receipt;
    throw new NotSent(message);
  }

  get(id: string): Promise<MessageDetail> {
    return this.request({ method: "GET", path: messagePath(id) });
  }

  /** Gives the message once it has stopped moving, or as it stands when the time is up. */
  async wait(id: string, timeoutMs = 60_000): Promise<MessageDetail> {
    const deadline = Date.now() + timeoutMs;
    const left = (most: number): number => Math.max(0, Math.min(most, deadline - Date.now()));
    const hold = (): Promise<MessageDetail> => {
      const holdMs = left(longestHoldMs);
      return this.request({ method: "GET", path: messagePath(id), query: { wait: `${holdMs}ms` }, holdMs });
    };
    const stillStored = "A message that was queued stays queued; do not resend it.";
    for (;;) {
      const patience = { ...this.#patience, retryForMs: left(timeoutMs) };
      const message = await persist(hold, patience, { no: stillStored, unknown: stillStored });
      if (!movingStates.includes(message.state) || Date.now() >= deadline) return message;
    }
  }

  cancel(id: string): Promise<Message> {
    return this.review(id, "cancel");
  }

  /** What any agent has lately drafted to this address or number. */
  recent(recipient: string): Promise<RecipientHistory> {
    return this.request({ method: "GET", path: `/v1/recipients/${encodeURIComponent(recipient)}` });
  }

  list(filter: MessageFilter = {}): Promise<MessagePage> {
    return this.request({ method: "GET", path: "/v1/messages", query: filter });
  }

  /** Every action but `cancel` needs an operator's token. */
  review(id: string, action: ReviewAction, options: ReviewOptions = {}): Promise<Message> {
    return this.request({ method: "POST", path: `${messagePath(id)}/${action}`, body: options });
  }

  status(): Promise<FullStatus> {
    return this.request({ method: "GET", path: "/v1/status" });
  }

  setPaused(paused: boolean, scope: PauseScope = {}): Promise<{ paused: boolean }> {
    return this.request({ method: "POST", path: paused ? "/v1/pause" : "/v1/resume", body: scope });
  }

  /** Any route of the API. /openapi.json describes them. */
  request<Answer>(request: Request): Promise<Answer> {
    return call(this.#url, this.#token, request, this.#timeoutMs);
  }

  #queue<Answer>(path: string, body: unknown): Promise<Answer> {
    return persist(() => this.request({ method: "POST", path, body }), this.#patience, queueingVerdicts);
  }
}

/** Anything else is left for the API to refuse. */
function isObject(draft: NewDraft): boolean {
  return typeof draft === "object" && draft !== null && !Array.isArray(draft);
}

/** `outbox run` gives its job OUTBOX_RUN. */
function withRun(draft: NewDraft): NewDraft {
  const run = setting("OUTBOX_RUN");
  return run && isObject(draft) && !draft.run ? { ...draft, run } : draft;
}

/** The key is fixed before the first try, so that a retry finds the message that a lost answer was about. */
function withKey(draft: NewDraft): NewDraft {
  const isKeyless = isObject(draft) && !String(draft.key ?? "").trim();
  return isKeyless ? { ...draft, key: generatedKeyPrefix + crypto.randomUUID() } : draft;
}

/** A retry of this very call is not a duplicate to its caller. */
function asOwn(message: Message, given?: NewDraft, sent?: NewDraft): Message {
  return given !== sent && message.key === sent?.key ? { ...message, duplicate: false } : message;
}

function messagePath(id: string): string {
  return `/v1/messages/${encodeURIComponent(id)}`;
}

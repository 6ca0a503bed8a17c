import type { Socket } from "node:net";
import { stringify } from "node:querystring";
import type { TwilioAccount } from "@outbox/core/settings";
import { buildConnector, Client, type Dispatcher } from "undici";
import type { HandOff } from "../provider.ts";
import { basic } from "./api.ts";

/** What the SDK passes to its HTTP client. */
interface SdkRequest {
  method: string;
  uri: string;
  headers: Record<string, string>;
  data?: Record<string, string | string[]>;
}

interface SdkResponse {
  statusCode: number;
  body: string;
}

/** An idle socket is retired early: if the server closed it just as we wrote, a safe failure would become doubt. */
const idleMs = 2000;

/**
 * The SDK's HTTP client, replaced by one that connects first, then commits the hand-off mark, and only then writes.
 * So a failure to connect can never be mistaken for a lost answer. Its errors hold no credentials.
 */
export class GatedHttp {
  /** How far the latest request got. */
  phase: "connecting" | "marking" | "withheld" | "handed off" = "connecting";
  #handOff: HandOff = async () => false;
  #withdrawn = false;
  readonly #origin: string;
  readonly #authorization: string;
  readonly #timeoutMs: number;
  #client?: Client;
  #socket?: Socket;

  constructor(account: TwilioAccount, timeoutMs: number) {
    this.#origin = account.origin;
    this.#authorization = `Basic ${basic(account)}`;
    this.#timeoutMs = timeoutMs;
  }

  /** Comes before each call of the SDK, which may fail before it makes a request. */
  begin(handOff: HandOff): void {
    this.#handOff = handOff;
    this.phase = this.#withdrawn ? "withheld" : "connecting";
  }

  async request({ method, uri, headers, data }: SdkRequest): Promise<SdkResponse> {
    if (this.#withdrawn) throw new Error("The request was withheld.");
    const client = this.#client ?? this.#open();
    const form = stringify(data);
    const silence = setTimeout(() => {
      // If it is our database that is slow, that should not count against the account.
      if (this.phase === "marking") this.#withhold();
      else this.close(new Error("Twilio gave no answer in time."));
    }, this.#timeoutMs);
    try {
      return await this.#exchange(client, {
        method: method.toUpperCase() as Dispatcher.HttpMethod,
        // Only the path is the SDK's: it would rewrite the host by TWILIO_EDGE and TWILIO_REGION.
        path: new URL(uri).pathname,
        headers: {
          ...headers,
          authorization: this.#authorization,
          "content-length": String(form.length),
        },
        // undici's docs allow an async iterable here, though its types do not.
        body: this.#gatedBody(client, form, silence) as never,
      });
    } catch (error) {
      this.close();
      throw error;
    } finally {
      clearTimeout(silence);
    }
  }

  withdraw(): void {
    this.#withdrawn = true;
    if (this.phase !== "handed off") this.#withhold();
  }

  /** Fails the request that is under way. A later one gets a new client, which a late mark cannot reach. */
  close(error = new Error("The connection was closed.")): void {
    void this.#client?.destroy(error);
    // undici would leave a socket that is still connecting.
    this.#socket?.destroy(error);
    this.#client = undefined;
  }

  #open(): Client {
    // undici's own timeouts are off, since one timer covers the whole request.
    const connect = buildConnector({ rejectUnauthorized: true, timeout: 0 });
    this.#client = new Client(this.#origin, {
      keepAliveTimeout: idleMs,
      keepAliveMaxTimeout: idleMs,
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: (options, done) => {
        this.#socket = connect(options, done) as unknown as Socket;
      },
    });
    return this.#client;
  }

  /** undici first reads it once it is connected, and writes nothing before the first piece. */
  async *#gatedBody(client: Client, form: string, silence: NodeJS.Timeout): AsyncGenerator<string> {
    this.phase = "marking";
    const marked = await this.#handOff();
    if (this.#client === client && !(marked && this.#socket?.writable)) this.#withhold();
    if (this.#client !== client) throw new Error("The request was withheld.");
    this.phase = "handed off";
    silence.refresh();
    yield form;
  }

  #exchange(client: Client, request: Dispatcher.DispatchOptions): Promise<SdkResponse> {
    const chunks: Buffer[] = [];
    let statusCode = 0;
    return new Promise((resolve, reject) => {
      client.dispatch(request, {
        onConnect: () => {},
        onHeaders: (status) => {
          if (this.phase !== "handed off") throw new Error("The server answered before it was asked.");
          statusCode = status;
          return true;
        },
        onData: (chunk) => chunks.push(chunk) > 0,
        onComplete: () => resolve({ statusCode, body: Buffer.concat(chunks).toString() }),
        onError: reject,
      });
    });
  }

  #withhold(): void {
    this.phase = "withheld";
    this.close(new Error("The request was withheld."));
  }
}

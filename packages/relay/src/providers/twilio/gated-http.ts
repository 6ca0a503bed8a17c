import http from "node:http";
import https from "node:https";
import { stringify } from "node:querystring";
import { text } from "node:stream/consumers";
import type { HandOff } from "../provider.ts";

/** What the SDK passes to its HTTP client. */
interface SdkRequest {
  method: string;
  uri: string;
  username: string;
  password: string;
  headers: Record<string, string>;
  data?: Record<string, string | string[]>;
}

interface SdkResponse {
  statusCode: number;
  body: string;
  headers: http.IncomingHttpHeaders;
}

/**
 * The SDK's HTTP client, replaced by one that connects first, then commits the hand-off mark, and only then writes.
 * So a failure to connect can never be mistaken for a lost answer. Its errors hold no credentials.
 */
export class GatedHttp {
  /** How far the latest request got. */
  phase: "connecting" | "marking" | "withheld" | "handed off" = "connecting";
  #handOff: HandOff = async () => false;
  #withdrawn = false;
  readonly #origin: URL;
  readonly #timeoutMs: number;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  #request?: http.ClientRequest;

  constructor(origin: string, timeoutMs: number) {
    this.#origin = new URL(origin);
    this.#timeoutMs = timeoutMs;
    this.#transport = this.#origin.protocol === "https:" ? https : http;
    // An idle socket is retired early: if the server closed it just as we wrote, a safe failure would become doubt.
    this.#agent = new this.#transport.Agent({
      keepAlive: true,
      maxSockets: 1,
      timeout: 2000,
      rejectUnauthorized: true,
    });
  }

  /** Comes before each call of the SDK, which may fail before it makes a request. */
  begin(handOff: HandOff): void {
    this.#handOff = handOff;
    this.#request = undefined;
    this.phase = this.#withdrawn ? "withheld" : "connecting";
  }

  request({ method, uri, username, password, headers, data }: SdkRequest): Promise<SdkResponse> {
    if (this.#withdrawn) return Promise.reject(new Error("The request was withheld."));
    // Only the path is the SDK's: it would rewrite the host by TWILIO_EDGE and TWILIO_REGION.
    const url = new URL(new URL(uri).pathname, this.#origin);
    const request = this.#transport.request(url, {
      method,
      headers,
      agent: this.#agent,
      auth: `${username}:${password}`,
    });
    this.#request = request;
    const silence = setTimeout(() => {
      // If it is our database that is slow, that should not count against the account.
      if (this.phase === "marking") this.#withhold();
      else request.destroy(new Error("Twilio gave no answer in time."));
    }, this.#timeoutMs);

    const writeIfMarked = async (): Promise<void> => {
      this.phase = "marking";
      const marked = await this.#handOff();
      if (request.destroyed || this.#request !== request) return;
      if (!marked || !request.socket?.writable) return this.#withhold();
      this.phase = "handed off";
      silence.refresh();
      request.end(stringify(data));
    };
    request.once("socket", (socket) => {
      if (request.reusedSocket) void writeIfMarked();
      else socket.once(this.#transport === https ? "secureConnect" : "connect", writeIfMarked);
    });

    return new Promise<SdkResponse>((resolve, reject) => {
      request.on("error", reject);
      request.once("response", (response) => {
        if (this.phase !== "handed off") {
          reject(new Error("The server answered before it was asked."));
          request.destroy();
          return;
        }
        text(response).then(
          (body) => resolve({ statusCode: response.statusCode ?? 0, body, headers: response.headers }),
          reject,
        );
      });
    }).finally(() => clearTimeout(silence));
  }

  withdraw(): void {
    this.#withdrawn = true;
    if (this.phase !== "handed off") this.#withhold();
  }

  close(): void {
    this.#agent.destroy();
  }

  #withhold(): void {
    this.phase = "withheld";
    this.#request?.destroy(new Error("The request was withheld."));
  }
}

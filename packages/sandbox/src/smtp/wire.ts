import type { Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";

const lineEnd = Buffer.from("\r\n");
const bodyEnd = Buffer.from("\r\n.\r\n");
const stuffedDot = "\r\n.";
const maxHeldBytes = 64 * 1024 * 1024;

/** Ends a session from wherever it is waiting. */
export class ConnectionOver extends Error {}

/** SMTP's framing on one connection. Bytes that arrived before the peer left can still be read. */
export class Wire {
  readonly #tcp: Socket;
  #socket: Socket;
  #unread: Buffer[] = [];
  #heldBytes = 0;
  #unsent = "";
  #listening = true;
  #secure = false;
  #wakeReader: (() => void) | undefined;

  constructor(tcp: Socket) {
    this.#tcp = tcp;
    this.#socket = tcp;
    this.#listen();
  }

  get secure(): boolean {
    return this.#secure;
  }

  async readLine(): Promise<string> {
    const line = await this.#readThrough(lineEnd);
    return line.toString("utf8", 0, line.length - lineEnd.length);
  }

  /** Reads through the final dot and undoes dot-stuffing (RFC 5321 4.5.2). */
  async readBody(): Promise<Buffer> {
    // A leading line end lets the first line be treated like every other.
    this.#unread.unshift(lineEnd);
    this.#heldBytes += lineEnd.length;
    const stuffed = (await this.#readThrough(bodyEnd)).subarray(0, lineEnd.length - bodyEnd.length);
    const body = stuffed.includes(stuffedDot)
      ? Buffer.from(stuffed.toString("latin1").replaceAll(stuffedDot, "\r\n"), "latin1")
      : stuffed;
    return body.subarray(lineEnd.length);
  }

  waitForInput(): Promise<void> {
    return this.#waitUntil(() => this.#unread.length > 0);
  }

  /** Replies to pipelined commands leave in one packet. */
  writeLine(line: string): void {
    if (this.#unsent === "") process.nextTick(() => this.#flush());
    this.#unsent += `${line}\r\n`;
  }

  /** Drops what was sent ahead in the clear, as RFC 3207 4.2 requires. */
  async startTls(secureContext: SecureContext): Promise<void> {
    this.#flush();
    this.#dropUnread();
    this.#tcp.removeAllListeners("data");
    this.#socket = new TLSSocket(this.#tcp, { isServer: true, secureContext });
    this.#listen();
    this.#socket.once("secure", () => {
      this.#secure = true;
      this.#wakeReader?.();
    });
    // A write queued behind a handshake that fails would keep the socket open for good.
    await this.#waitUntil(() => this.#secure);
  }

  /** Input is still drained, so that the socket closes when the peer leaves. */
  hang(): void {
    this.#flush();
    this.#dropUnread();
    this.#stopListening();
  }

  close(): void {
    this.hang();
    this.#socket.destroySoon();
  }

  reset(): void {
    this.hang();
    // A socket that is already shutting down cannot be reset.
    if (this.#socket.writable) this.#tcp.resetAndDestroy();
  }

  destroy(): void {
    this.hang();
    this.#socket.destroy();
  }

  #listen(): void {
    this.#socket.on("data", (chunk: Buffer) => this.#receive(chunk));
    this.#socket.on("close", () => this.#stopListening());
    // Peers are killed on purpose; that ends one connection and is no fault of the server.
    this.#socket.on("error", () => this.#socket.destroy());
  }

  #receive(chunk: Buffer): void {
    if (!this.#listening) return;
    this.#unread.push(chunk);
    this.#heldBytes += chunk.length;
    if (this.#heldBytes > maxHeldBytes) {
      this.writeLine("552 5.3.4 too big for the sandbox");
      this.close();
    }
    this.#wakeReader?.();
  }

  async #waitUntil(isReady: () => boolean): Promise<void> {
    while (!isReady()) {
      if (!this.#listening) throw new ConnectionOver();
      await new Promise<void>((resolve) => {
        this.#wakeReader = resolve;
      });
    }
  }

  async #readThrough(delimiter: Buffer): Promise<Buffer> {
    const parts: Buffer[] = [];
    let overlap: Buffer | undefined;
    for (;;) {
      const chunk = this.#unread.shift();
      if (!chunk) {
        await this.waitForInput();
        continue;
      }
      const window = overlap ? Buffer.concat([overlap, chunk]) : chunk;
      const start = window.indexOf(delimiter);
      if (start === -1) {
        // The delimiter may straddle two chunks.
        parts.push(window.subarray(0, 1 - delimiter.length));
        overlap = window.subarray(1 - delimiter.length);
        continue;
      }
      const end = start + delimiter.length;
      if (end < window.length) this.#unread.unshift(window.subarray(end));
      const block = Buffer.concat([...parts, window.subarray(0, end)]);
      this.#heldBytes -= block.length;
      return block;
    }
  }

  #flush(): void {
    if (this.#unsent !== "" && this.#socket.writable) this.#socket.write(this.#unsent);
    this.#unsent = "";
  }

  #dropUnread(): void {
    this.#unread = [];
    this.#heldBytes = 0;
  }

  #stopListening(): void {
    this.#listening = false;
    this.#wakeReader?.();
  }
}

import { describeError, withDeadline } from "@outbox/core";
import { reportBytesRead } from "@outbox/core/receipts";
import type { ImapSettings } from "@outbox/core/settings";
import type { MailboxPlace } from "@outbox/db/receipts";
import type { FetchMessageObject, FetchQueryObject, ImapFlow, MailboxObject } from "imapflow";
import { AccountTrouble, Credentials } from "../credentials.ts";
import { Fields } from "../reports/fields.ts";
import { mayBeReport, tellingHeaders } from "../reports/read.ts";

const mailsPerTurn = 200;
/** Past this, the fault is the mailbox's and not a mail's. */
const mostWithheld = 20;
/** Microsoft 365 may put its own Message-ID in place of ours, which it then keeps in a header of its own. */
const idHeaders = ["message-id", "x-microsoft-original-message-id"];
/** Where there is no place to go on from. Mail servers give up on a delivery after about five days. */
const lookBackMs = 7 * 86_400_000;

interface Connection {
  client: ImapFlow;
  reportFolders: string[];
  sentFolder?: string;
}

/** One IMAP connection, kept between turns. Folders are opened read-only, so not even a flag changes. */
export class Mailbox {
  readonly intervalMs: number;
  closed = false;
  readonly #settings: ImapSettings;
  readonly #timeoutMs: number;
  readonly #credentials: Credentials;
  #client?: ImapFlow;
  #connection?: Connection;

  constructor(settings: ImapSettings, timeoutMs: number) {
    this.intervalMs = settings.intervalMs;
    this.#settings = settings;
    this.#timeoutMs = timeoutMs;
    this.#credentials = new Credentials(settings.login, timeoutMs);
  }

  /** Logs in and opens each folder. Rejects with an AccountTrouble. */
  async check(): Promise<Omit<Connection, "client">> {
    const { client, ...folders } = await this.#connect();
    for (const folder of [...folders.reportFolders, folders.sentFolder ?? []].flat()) await this.#open(client, folder);
    return folders;
  }

  /** Moves `place` on once the reports are stored. Of other mail only a few headers are read. True if more waits. */
  async readReports(place: MailboxPlace, store: (raw: Buffer) => Promise<unknown>): Promise<boolean> {
    const { client, reportFolders } = await this.#connect();
    const { host, login } = this.#settings;
    let more = false;
    for (const folder of reportFolders) {
      const { uidValidity, uidNext } = await this.#open(client, folder);
      const key = `${login.user}@${host}/${folder}`;
      const validity = String(uidValidity);
      const { uid: last, withheld: earlier = [] } = place[key]?.validity === validity ? place[key] : {};
      if (last !== undefined && uidNext <= last + 1 && earlier.length === 0) continue;

      const range = last === undefined ? { since: new Date(Date.now() - lookBackMs) } : { uid: `${last + 1}:*` };
      // A range that ends in * always holds the newest mail, even one that is before its start.
      const waiting = (await this.#search(client, range)).filter((uid) => uid > (last ?? 0)).sort((a, b) => a - b);
      const batch = waiting.slice(0, mailsPerTurn);
      const withheld: number[] = [];
      const heads = await this.#fetch(client, [...earlier, ...batch], { headers: tellingHeaders }, withheld);
      for (const { uid } of heads.filter((mail) => mayBeReport(headOf(mail)))) {
        const [mail] = await this.#fetch(client, [uid], { source: { maxLength: reportBytesRead } }, withheld);
        if (mail?.source) await store(mail.source);
      }
      const done = waiting.length === batch.length;
      place[key] = { validity, uid: Math.max(batch.at(-1) ?? last ?? 0, done ? (uidNext || 1) - 1 : 0), withheld };
      more ||= !done;
    }
    return more;
  }

  /** Nothing if the account has no Sent folder. */
  async countSent(messageId: string): Promise<{ copies: number; folder: string } | undefined> {
    const { client, sentFolder: folder } = await this.#connect();
    if (!folder) return undefined;
    await this.#open(client, folder);
    const hits = await this.#search(client, { or: idHeaders.map((name) => ({ header: { [name]: messageId } })) });
    // Servers differ in how loosely they search, so only the header itself is evidence.
    const mails = await this.#fetch(client, hits.slice(-mailsPerTurn), { headers: idHeaders });
    const copies = mails
      .map(headOf)
      .filter((head) => idHeaders.some((name) => head.get(name).toLowerCase().includes(messageId.toLowerCase())));
    return { copies: copies.length, folder };
  }

  close(): void {
    this.closed = true;
    this.#client?.close();
  }

  async #connect(): Promise<Connection> {
    if (this.#connection?.client.usable) return this.#connection;
    const { host, port, tls, ca, folder, sentFolder } = this.#settings;
    const [{ ImapFlow }, auth] = await Promise.all([import("imapflow"), this.#credentials.proof()]);
    if (this.closed) throw new AccountTrouble("connection_failed", "The relay is stopping.");
    const client = new ImapFlow({
      host,
      port,
      auth,
      secure: tls === "implicit",
      doSTARTTLS: tls === "if offered" || tls === "implicit" ? undefined : tls === "starttls",
      tls: { ca, rejectUnauthorized: tls !== "if offered" },
      logger: false,
      disableAutoIdle: true,
    });
    this.#client = client;
    // The command that is under way fails too, and the next turn connects again.
    client.on("error", () => {});
    await this.#ask(client.connect());
    const listed = await this.#ask(client.list());
    const marked = (use: string): string | undefined => listed.find(({ specialUse }) => specialUse === use)?.path;
    this.#connection = {
      client,
      reportFolders: folder ? [folder] : ["INBOX", marked("\\Junk") ?? []].flat(),
      sentFolder: sentFolder ?? marked("\\Sent"),
    };
    return this.#connection;
  }

  #open(client: ImapFlow, folder: string): Promise<MailboxObject> {
    return this.#ask(client.mailboxOpen(folder, { readOnly: true }));
  }

  /** imapflow gives false for a search that failed, which must not pass for "no mail". */
  async #search(client: ImapFlow, query: Parameters<ImapFlow["search"]>[0]): Promise<number[]> {
    const uids = await this.#ask(client.search(query, { uid: true }));
    if (!Array.isArray(uids)) throw new AccountTrouble("connection_failed", "The server did not answer a search.");
    return uids;
  }

  /** A server refuses the whole command for one damaged mail. Halving finds it, and it is added to `withheld`. */
  async #fetch(
    client: ImapFlow,
    uids: number[],
    query: FetchQueryObject,
    withheld: number[] = [],
  ): Promise<FetchMessageObject[]> {
    if (uids.length === 0) return [];
    const unlessRefused = client.fetchAll(uids, query, { uid: true }).catch((error) => {
      if (error.responseStatus !== "NO" || withheld.length >= mostWithheld) throw error;
    });
    const mails = await this.#ask(unlessRefused);
    // The server may add a row about a flag that someone has just changed.
    if (mails) return mails.filter(({ headers, source }) => headers ?? source);
    if (uids.length === 1) {
      withheld.push(...uids);
      return [];
    }
    const half = uids.length >> 1;
    const first = await this.#fetch(client, uids.slice(0, half), query, withheld);
    return [...first, ...(await this.#fetch(client, uids.slice(half), query, withheld))];
  }

  async #ask<Answer>(command: Promise<Answer>): Promise<Answer> {
    try {
      return await withDeadline(command, this.#timeoutMs, "The IMAP server");
    } catch (error) {
      this.#client?.close();
      const { authenticationFailed, mailboxMissing, tlsFailed, responseText, serverResponseCode } = error as Record<
        string,
        unknown
      >;
      const message = this.#credentials.sanitise(
        String(responseText || (error as Error).message || describeError(error)),
      );
      // RFC 5530: the server cannot check logins just now.
      if (authenticationFailed && serverResponseCode !== "UNAVAILABLE") {
        this.#credentials.refused();
        throw new AccountTrouble("login_refused", message);
      }
      if (mailboxMissing) throw new AccountTrouble("no_folder", message);
      throw new AccountTrouble(
        tlsFailed || /certificate|SSL|TLS/.test(message) ? "tls_failed" : "connection_failed",
        message,
      );
    }
  }
}

function headOf({ headers }: FetchMessageObject): Fields {
  return new Fields(String(headers ?? ""));
}

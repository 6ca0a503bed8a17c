import { Secret, withDeadline } from "@outbox/core";
import type { SmtpAccount } from "@outbox/core/settings";
import { type HandOff, type Link, type Outcome, type Outgoing, sanitiser, type Verdict } from "../provider.ts";
import { renderMail } from "./render.ts";
import { classifyOpeningError, Session } from "./session.ts";
import { Transaction } from "./transaction.ts";

const nonAscii = /[^\x20-\x7e]/;

export class SmtpLink implements Link {
  readonly #account: SmtpAccount;
  readonly #timeoutMs: number;
  readonly #sanitise: (text: string) => string;
  #session?: Session;
  #transaction?: Transaction;
  #withdrawn = false;

  constructor(account: SmtpAccount, timeoutMs: number) {
    this.#account = account;
    this.#timeoutMs = timeoutMs;
    this.#sanitise = sanitiser(loginForms(account));
  }

  async send(outgoing: Outgoing, handOff: HandOff): Promise<Outcome> {
    const session =
      this.#transaction?.ending === "complete" && this.#session?.alive ? this.#session : await this.#prepare();
    if (this.#withdrawn) return { kind: "withheld" };
    if (!(session instanceof Session)) return session;

    const { from } = this.#account;
    const { id, recipients, envelope, body } = outgoing;
    if (!session.supportsUtf8 && needsUtf8(from.address, outgoing)) {
      const message = "An address has letters beyond ASCII before its @, and this server does not offer SMTPUTF8.";
      return { kind: "refused", reason: { code: "needs_smtputf8", message } };
    }
    // The same on every attempt, so that a mailbox or a bounce can be matched to the message.
    const messageId = `<${id}@${from.address.slice(from.address.lastIndexOf("@") + 1)}>`;
    const raw = renderMail({ from, messageId, date: new Date(), envelope, body });
    const mail = { from: from.address, to: recipients, messageId, raw };
    this.#transaction = new Transaction(session, mail, handOff, this.#timeoutMs, this.#sanitise);
    return this.#transaction.outcome;
  }

  withdraw(): void {
    this.#withdrawn = true;
    if (this.#transaction) this.#transaction.withdraw();
    else this.#session?.connection.close();
  }

  async close(): Promise<void> {
    if (this.#transaction?.ending !== "broken") await this.#session?.quit();
    this.#session?.connection.close();
  }

  /** Gives a session that is ready for MAIL FROM: the last one if it can be reset, or else a new one. */
  async #prepare(): Promise<Session | Verdict> {
    const ending = this.#transaction?.ending;
    this.#transaction = undefined;
    if (
      this.#session?.alive &&
      (ending === undefined || (ending === "needs reset" && (await this.#reset(this.#session))))
    ) {
      return this.#session;
    }
    this.#session?.connection.close();
    if (this.#withdrawn) return { kind: "withheld" };
    const session = new Session(this.#account, this.#timeoutMs);
    this.#session = session;
    const error = await withDeadline(session.opened, this.#timeoutMs, "The server").catch((late: Error) => late);
    if (!error) return session;
    session.connection.close();
    return classifyOpeningError(error, this.#sanitise);
  }

  #reset(session: Session): Promise<boolean> {
    const reset = new Promise<boolean>((resolve) => {
      session.onEnd = () => resolve(false);
      session.connection.reset((error) => resolve(!error));
    });
    return withDeadline(reset, this.#timeoutMs, "The server").catch(() => false);
  }
}

function needsUtf8(sender: string, { recipients, envelope }: Outgoing): boolean {
  const inHeaders = [...envelope.to, ...(envelope.cc ?? []), ...(envelope.replyTo ?? [])].map(({ address }) => address);
  return nonAscii.test([sender, ...recipients, ...inHeaders].join());
}

/** The password as it is, and as AUTH LOGIN and AUTH PLAIN put it on the wire. */
function loginForms({ login }: SmtpAccount): Secret[] {
  if (!login) return [];
  const password = login.password.reveal();
  const encoded = [`\0${login.user}\0${password}`, password].map(
    (text) => new Secret(Buffer.from(text).toString("base64")),
  );
  return [...encoded, login.password];
}

import { type Reason, withDeadline } from "@outbox/core";
import type { SmtpAccount } from "@outbox/core/settings";
import { AccountTrouble, Credentials } from "../credentials.ts";
import type { HandOff, Link, Outcome, Outgoing, Verdict } from "../provider.ts";
import { messageIdOf } from "./message-id.ts";
import { renderMail } from "./render.ts";
import { classifyOpeningError, Session } from "./session.ts";
import { Transaction } from "./transaction.ts";

const nonAscii = /[^\x20-\x7e]/;

export class SmtpLink implements Link {
  readonly #account: SmtpAccount;
  readonly #timeoutMs: number;
  readonly #credentials: Credentials;
  #session?: Session;
  #transaction?: Transaction;
  #withdrawn = false;

  constructor(account: SmtpAccount, timeoutMs: number) {
    this.#account = account;
    this.#timeoutMs = timeoutMs;
    this.#credentials = new Credentials(account.login, timeoutMs);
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
    const messageId = messageIdOf(id, from);
    const raw = renderMail({ from, messageId, date: new Date(), envelope, body });
    const mail = { from: from.address, to: recipients, messageId, raw };
    this.#transaction = new Transaction(session, mail, handOff, this.#timeoutMs, this.#credentials.sanitise);
    return this.#transaction.outcome;
  }

  /** Connects and logs in, without a word about any message. Gives what went wrong. */
  async check(): Promise<Reason | undefined> {
    const session = await this.#prepare();
    return "reason" in session ? session.reason : undefined;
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
    const proof = await this.#credentials.proof().catch((error: AccountTrouble) => error);
    if (this.#withdrawn) return { kind: "withheld" };
    if (proof instanceof AccountTrouble) return { kind: "account", reason: proof.reason };
    const session = new Session(this.#account, proof, this.#timeoutMs);
    this.#session = session;
    const error = await withDeadline(session.opened, this.#timeoutMs, "The server").catch((late: Error) => late);
    if (!error) return session;
    session.connection.close();
    const failure = classifyOpeningError(error, this.#credentials.sanitise);
    if (failure.reason.code === "login_refused") this.#credentials.refused();
    return failure;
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

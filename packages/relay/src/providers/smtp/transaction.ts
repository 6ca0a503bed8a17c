import { Readable } from "node:stream";
import type { SMTPConnectionSendInfo, SMTPEnvelope, SMTPError } from "nodemailer/lib/smtp-connection";
import type { Failure, HandOff, Outcome, Verdict } from "../provider.ts";
import { sesMessageId } from "./message-id.ts";
import { classifyReply, isFailureReply, type Step } from "./replies.ts";
import type { Session } from "./session.ts";

export interface Mail {
  from: string;
  to: string[];
  messageId: string;
  raw: Buffer;
}

/** Small enough that a slow upload is nearly over when the mark is set. */
const chunkBytes = 65_536;

const steps: Record<string, Step> = { "MAIL FROM": "sender", "RCPT TO": "recipient", DATA: "content" };

/**
 * One mail on an open session. The server acts only on the final dot, and nodemailer writes that when the body
 * stream ends, so the stream stays open until the hand-off mark is committed.
 */
export class Transaction {
  readonly outcome: Promise<Outcome>;
  /** Whether the server and we agree on where the dialogue stands. */
  ending: "complete" | "needs reset" | "broken" = "broken";
  #phase: "before mark" | "marking" | "handed off" | "over" = "before mark";
  #resolve: (outcome: Outcome) => void = () => {};
  readonly #session: Session;
  readonly #messageId: string;
  /** What is still to be written. A link keeps its last transaction, which must not keep a large mail. */
  #unwritten?: Buffer;
  readonly #sanitise: (text: string) => string;
  readonly #silence: NodeJS.Timeout;
  /** nodemailer notes a failed MAIL and each refused RCPT here, and an error after that does not carry them. */
  readonly #envelope: SMTPEnvelope & { mailError?: SMTPError; rejectedErrors?: SMTPError[] };

  constructor(session: Session, mail: Mail, handOff: HandOff, timeoutMs: number, sanitise: (text: string) => string) {
    this.#session = session;
    this.#messageId = mail.messageId;
    this.#unwritten = mail.raw;
    this.#sanitise = sanitise;
    this.#envelope = { from: mail.from, to: mail.to, size: mail.raw.length };
    this.outcome = this.#nextOutcome();
    this.#silence = setTimeout(() => this.#onSilence(), timeoutMs);
    session.onEnd = (error) => this.#onError(error);
    session.connection.send(this.#envelope, this.#gatedBody(handOff), (error, info) =>
      error ? this.#onError(error) : this.#onReply(info as SMTPConnectionSendInfo),
    );
  }

  withdraw(): void {
    if (this.#phase !== "handed off") this.#finish({ kind: "withheld" });
  }

  /** nodemailer first reads it after the server's 354. */
  #gatedBody(handOff: HandOff): Readable {
    let begun = false;
    const body: Readable = new Readable({
      read: () => {
        // nodemailer also goes ahead on a 2xx, and the server would then read the mail's lines as commands.
        const goAhead = this.#session.connection.lastServerResponse || "";
        if (!begun && !goAhead.startsWith("354")) return this.#finish(this.#senseless(goAhead));
        this.#silence.refresh();
        begun = true;
        const rest = this.#unwritten;
        if (!rest) return void this.#passGate(handOff, body);
        this.#unwritten = rest.length > chunkBytes ? rest.subarray(chunkBytes) : undefined;
        body.push(rest.subarray(0, chunkBytes));
      },
    });
    return body;
  }

  async #passGate(handOff: HandOff, body: Readable): Promise<void> {
    if (this.#phase !== "before mark") return;
    const noise = this.#noise();
    if (noise) return this.#finish(this.#interrupted(noise.message));
    this.#phase = "marking";
    const marked = await handOff();
    if (this.#phase !== "marking") return;
    if (!marked) return this.#finish({ kind: "withheld" });
    this.#phase = "handed off";
    this.#silence.refresh();
    body.push(null);
  }

  #onReply({ response = "", serverMessageId }: SMTPConnectionSendInfo): void {
    // nodemailer counts anything that starts with a 2 as success, even before the dot.
    if (this.#phase !== "handed off" || !/^250(?:[ -]|$)/.test(response)) {
      this.#finish(this.#senseless(response));
      return;
    }
    const replacement = serverMessageId ?? sesMessageId(response);
    const id = replacement ? this.#sanitise(replacement) : this.#messageId;
    this.#finish(
      { kind: "accepted", receipt: { provider: "smtp", id, response: this.#sanitise(response) } },
      "complete",
    );
  }

  #onError(error: SMTPError): void {
    const step = steps[error.command ?? ""];
    if (step && isFailureReply(error.response)) {
      const ending = this.#phase === "handed off" ? "complete" : error.code === "EENVELOPE" ? "needs reset" : "broken";
      const failure = this.#classify(error.response, step);
      // If every RCPT failed, each has a verdict of its own, except where the reply was noise.
      const noise = step === "recipient" && this.#noise();
      this.#finish(noise ? this.#interrupted(noise.message) : failure, noise ? "broken" : ending);
    } else if (error.code === "EMESSAGE" && step === "sender") {
      // nodemailer's own check against the SIZE that the server announced.
      this.#finish({ kind: "refused", reason: { code: "too_large", message: error.message } }, "complete");
    } else if (this.#phase !== "handed off" && isFailureReply(error.response) && error.response.startsWith("421")) {
      // The server hung up with pipelined commands unanswered.
      this.#finish(this.#classify(error.response, "recipient"));
    } else {
      this.#finish(this.#interrupted(error.message));
    }
  }

  #onSilence(): void {
    if (this.#phase === "marking") {
      // It is our database that is slow, which should not cost the message a try.
      this.#finish({ kind: "withheld" });
    } else if (this.#phase === "before mark") {
      this.#finish(this.#interrupted("The server stopped answering."));
    } else {
      // Show the doubt now, and go on listening.
      const resolve = this.#resolve;
      const reason = { code: "no_answer", message: "The server took the whole mail and has not answered." };
      resolve({ kind: "unknown", reason, answer: this.#nextOutcome(), rejected: this.#rejected() });
    }
  }

  /** The same error means "try later" before the dot, and doubt after it. */
  #interrupted(detail: string): Verdict {
    const message = this.#sanitise(detail);
    return this.#phase === "handed off"
      ? { kind: "unknown", reason: { code: "no_answer", message } }
      : { kind: "later", reason: { code: "connection_lost", message } };
  }

  #senseless(reply: string): Verdict {
    return this.#interrupted(`The server gave an answer that makes no sense here: ${reply}`);
  }

  #classify(reply: string, step: Step): Failure {
    const { kind, reason } = classifyReply(reply, step);
    return { kind, reason: { code: reason.code, message: this.#sanitise(reason.message) } };
  }

  /** nodemailer takes noise at RCPT for a refusal. The server may not have, and a retry would be a second copy. */
  #noise(): SMTPError | undefined {
    return this.#envelope.rejectedErrors?.find((error) => !isFailureReply(error.response));
  }

  #rejected(): Map<string, Failure> | undefined {
    const refusals = this.#envelope.rejectedErrors;
    // After a failed MAIL, or noise, the replies to pipelined RCPTs may say nothing about their recipients.
    if (!refusals?.length || this.#envelope.mailError || this.#noise()) return undefined;
    return new Map(
      refusals.flatMap(({ recipient, response }) =>
        recipient && response ? [[recipient, this.#classify(response, "recipient")]] : [],
      ),
    );
  }

  #nextOutcome(): Promise<Outcome> {
    return new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  #finish(verdict: Verdict, ending: Transaction["ending"] = "broken"): void {
    if (this.#phase === "over") return;
    this.#phase = "over";
    this.#unwritten = undefined;
    this.ending = ending;
    clearTimeout(this.#silence);
    // At once: a session left inside DATA could still take the dot, or read our next command as text.
    if (ending === "broken") this.#session.connection.close();
    this.#resolve({ ...verdict, rejected: this.#rejected() });
  }
}

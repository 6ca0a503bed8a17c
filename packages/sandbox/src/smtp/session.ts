import { randomUUID } from "node:crypto";
import type { SecureContext } from "node:tls";
import { storeUnlessFaulted } from "../script.ts";
import type { EffectOf } from "../special-addresses.ts";
import { askScript, type Scripted } from "../stand-in.ts";
import { isPositive, reply, sendAnswer } from "./answers.ts";
import { findMessageId } from "./message-id.ts";
import { readLogin } from "./sasl.ts";
import type { ReceivedMail, SmtpFault, SmtpOptions, SmtpStep } from "./types.ts";
import { ConnectionOver, type Wire } from "./wire.ts";

export interface SmtpService {
  standIn: Scripted<ReceivedMail, SmtpStep, SmtpFault>;
  options: SmtpOptions;
  secureContext: SecureContext | undefined;
  effectOf: EffectOf;
}

interface Envelope {
  from: string;
  recipients: string[];
  utf8: boolean;
  hangsOnceStored: boolean;
}

const ok = reply(250, "2.0.0 ok");
const outOfSequence = reply(503, "5.5.1 bad sequence of commands");
const notOffered = reply(502, "5.5.1 not offered by the sandbox");
const needsUtf8 = reply(553, "5.6.7 a non-ASCII address needs SMTPUTF8");
const specialReplies = {
  refuse: reply(550, "5.1.1 the sandbox refuses this recipient"),
  defer: reply(451, "4.3.0 the sandbox defers this recipient"),
  hang: ok,
};
const nonAscii = /\P{ASCII}/u;

/** The server's side of one SMTP conversation (RFC 5321). */
export class Session {
  readonly #wire: Wire;
  readonly #connection: number;
  readonly #service: SmtpService;
  #greeted = false;
  #loggedIn = false;
  #envelope: Envelope | undefined;

  constructor(wire: Wire, connection: number, service: SmtpService) {
    this.#wire = wire;
    this.#connection = connection;
    this.#service = service;
  }

  /** Rejects only with an error from a script or a listener. */
  async run(): Promise<void> {
    try {
      await this.#welcome();
      for (;;) {
        const answer = await this.#obey(await this.#wire.readLine());
        if (answer) sendAnswer(this.#wire, answer);
      }
    } catch (error) {
      if (error instanceof ConnectionOver) return;
      this.#wire.destroy();
      throw error;
    }
  }

  async #welcome(): Promise<void> {
    const { options, secureContext } = this.#service;
    if (secureContext && options.tls?.mode === "implicit") await this.#wire.startTls(secureContext);
    const greeting =
      (await this.#ask({ step: "connect", connection: this.#connection })) ?? reply(220, "sandbox ESMTP");
    sendAnswer(this.#wire, greeting);
    if (!isPositive(greeting)) sendAnswer(this.#wire, { kind: greeting.kind === "reply" ? "close" : "hang" });
  }

  /** Gives the command's last answer, unless that has been sent already. */
  #obey(line: string): SmtpFault | undefined | Promise<SmtpFault | undefined> {
    const [verb = ""] = line.split(" ", 1);
    const argument = line.slice(verb.length + 1);
    switch (verb.toUpperCase()) {
      case "EHLO":
        return this.#hello(this.#extensions());
      case "HELO":
        return this.#hello([]);
      case "STARTTLS":
        return this.#startTls();
      case "AUTH":
        return this.#auth(argument);
      case "MAIL":
        return this.#mail(argument);
      case "RCPT":
        return this.#rcpt(argument);
      case "DATA":
        return this.#data();
      case "RSET":
        this.#envelope = undefined;
        return ok;
      case "NOOP":
        return ok;
      case "QUIT":
        return reply(221, "2.0.0 bye");
      default:
        return reply(500, "5.5.2 command not recognised");
    }
  }

  get #offersStartTls(): boolean {
    return this.#service.secureContext !== undefined && !this.#wire.secure;
  }

  get #offersUtf8(): boolean {
    return this.#service.options.smtpUtf8 ?? true;
  }

  #extensions(): string[] {
    const extensions = ["8BITMIME", "ENHANCEDSTATUSCODES"];
    if (this.#service.options.pipelining ?? true) extensions.unshift("PIPELINING");
    if (this.#offersUtf8) extensions.push("SMTPUTF8");
    const { login } = this.#service.options;
    if (this.#offersStartTls) extensions.push("STARTTLS");
    else if (login) extensions.push(login.oauth ? "AUTH XOAUTH2" : "AUTH PLAIN LOGIN");
    return extensions;
  }

  #hello(extensions: string[]): SmtpFault {
    this.#greeted = true;
    this.#envelope = undefined;
    return reply(250, ["sandbox", ...extensions].join("\n"));
  }

  async #startTls(): Promise<SmtpFault | undefined> {
    const { secureContext } = this.#service;
    if (!secureContext) return notOffered;
    if (this.#wire.secure) return outOfSequence;
    sendAnswer(this.#wire, reply(220, "2.0.0 ready for TLS"));
    await this.#wire.startTls(secureContext);
    this.#greeted = false;
    this.#envelope = undefined;
    return undefined;
  }

  async #auth(argument: string): Promise<SmtpFault> {
    const { login } = this.#service.options;
    if (!login) return notOffered;
    if (this.#offersStartTls) return reply(530, "5.7.0 must issue STARTTLS first");
    if (!this.#greeted || this.#loggedIn) return outOfSequence;
    const given = await readLogin(this.#wire, argument);
    if (!given) return reply(504, "5.5.4 mechanism not supported");

    const answer =
      (await this.#ask({ step: "auth", connection: this.#connection, user: given.user })) ??
      (given.user === login.user && given.password === login.password && !given.oauth === !login.oauth
        ? reply(235, "2.7.0 logged in to the sandbox")
        : reply(535, "5.7.8 wrong user or password for the sandbox"));
    this.#loggedIn = isPositive(answer);
    return answer;
  }

  async #mail(argument: string): Promise<SmtpFault> {
    if (!this.#greeted || this.#envelope) return outOfSequence;
    if (this.#service.options.login && !this.#loggedIn) return reply(530, "5.7.0 authentication required");
    const [, address, parameters = ""] = /^FROM:<([^>]*)>( .*)?$/i.exec(argument) ?? [];
    if (address === undefined) return reply(501, "5.1.7 expected MAIL FROM:<address>");
    const utf8 = / SMTPUTF8( |$)/i.test(parameters);
    if (utf8 && !this.#offersUtf8) return reply(555, "5.5.4 SMTPUTF8 was not offered");
    if (!utf8 && nonAscii.test(address)) return needsUtf8;

    const answer = (await this.#ask({ step: "mail", connection: this.#connection, address })) ?? ok;
    if (isPositive(answer)) this.#envelope = { from: address, recipients: [], utf8, hangsOnceStored: false };
    return answer;
  }

  async #rcpt(argument: string): Promise<SmtpFault> {
    const envelope = this.#envelope;
    if (!envelope) return outOfSequence;
    const [, address] = /^TO:<([^>]+)>( |$)/i.exec(argument) ?? [];
    if (address === undefined) return reply(501, "5.1.3 expected RCPT TO:<address>");
    if (!envelope.utf8 && nonAscii.test(address)) return needsUtf8;

    const fault = await this.#ask({ step: "rcpt", connection: this.#connection, address });
    const effect = fault ? undefined : this.#service.effectOf(address);
    const answer = fault ?? (effect && effect !== "bounce" ? specialReplies[effect] : ok);
    if (effect === "hang") envelope.hangsOnceStored = true;
    if (isPositive(answer)) envelope.recipients.push(address);
    return answer;
  }

  async #data(): Promise<SmtpFault | undefined> {
    const envelope = this.#envelope;
    if (!envelope) return outOfSequence;
    const { recipients } = envelope;
    if (recipients.length === 0) return reply(554, "5.5.1 no valid recipients");
    const goAhead =
      (await this.#ask({ step: "data", connection: this.#connection, recipients })) ??
      reply(354, "end with <CRLF>.<CRLF>");
    if (!isPositive(goAhead)) return goAhead;
    sendAnswer(this.#wire, goAhead);
    this.#envelope = undefined;

    await this.#wire.waitForInput();
    const earlyAnswer = await this.#ask({ step: "body", connection: this.#connection, recipients });
    if (earlyAnswer) sendAnswer(this.#wire, earlyAnswer);
    const mail = await this.#readMail(envelope);
    if (!earlyAnswer) return this.#dot(mail, envelope);
    if (earlyAnswer.store) this.#service.standIn.received.add(mail);
    return undefined;
  }

  async #readMail({ from, recipients }: Envelope): Promise<ReceivedMail> {
    const raw = await this.#wire.readBody();
    return {
      from,
      to: recipients,
      raw,
      messageId: findMessageId(raw),
      secure: this.#wire.secure,
      connection: this.#connection,
      at: new Date(),
    };
  }

  async #dot(mail: ReceivedMail, envelope: Envelope): Promise<SmtpFault> {
    const about = { connection: mail.connection, recipients: mail.to, messageId: mail.messageId };
    const atDot = await this.#ask({ step: "dot", ...about });
    const fault = await storeUnlessFaulted<ReceivedMail, SmtpFault>(
      this.#service.standIn.received,
      mail,
      atDot && { store: isPositive(atDot), ...atDot },
      () => this.#ask({ step: "stored", ...about }),
    );
    if (fault) return fault;
    return envelope.hangsOnceStored ? { kind: "hang" } : reply(250, `2.0.0 queued as sandbox-${queueId()}`);
  }

  #ask(step: SmtpStep): Promise<SmtpFault | undefined> {
    return askScript(this.#service.standIn, step);
  }
}

/** A UUID's last group is wholly random, and drawn from a cache. */
function queueId(): string {
  return randomUUID().slice(-12).toUpperCase();
}

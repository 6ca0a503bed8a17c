import { describeError, oneLine, type Reason, Secret } from "@outbox/core";
import type { MailLogin, OAuth } from "@outbox/core/settings";
import { sanitiser } from "./provider.ts";

/** What SMTP and IMAP log in with. */
export type Proof = { user: string; pass: string } | { user: string; accessToken: string };

/** A failure that is already classified, and free of secrets. */
export class AccountTrouble extends Error {
  readonly reason: Reason;

  constructor(code: string, message: string) {
    super(message);
    this.reason = { code, message };
  }
}

interface Grant {
  accessToken?: Promise<string>;
  renewAt: number;
  /** The newest, since Microsoft replaces it at each use. */
  refreshToken?: Secret;
}

/** All of an account's connections share one access token. */
const grants = new WeakMap<OAuth, Grant>();

export class Credentials {
  readonly #login: MailLogin | undefined;
  readonly #timeoutMs: number;
  /** The latest proof as it is, and as each mechanism puts it on the wire. */
  #wireForms: Secret[] = [];

  constructor(login: MailLogin | undefined, timeoutMs: number) {
    this.#login = login;
    this.#timeoutMs = timeoutMs;
  }

  readonly sanitise = (text: string): string => sanitiser(this.#wireForms)(text);

  /** Rejects only with an AccountTrouble. */
  async proof(): Promise<Proof | undefined> {
    const login = this.#login;
    if (!login) return undefined;
    const { user } = login;
    const secret = login.oauth ? await accessToken(login.oauth, this.#timeoutMs) : login.password.reveal();
    const exchange = login.oauth ? `user=${user}\x01auth=Bearer ${secret}\x01\x01` : `\0${user}\0${secret}`;
    const encoded = [exchange, secret].map((text) => Buffer.from(text).toString("base64"));
    this.#wireForms = [...encoded, secret].map((form) => new Secret(form));
    return login.oauth ? { user, accessToken: secret } : { user, pass: secret };
  }

  /** A token can be revoked before it expires, so the next login gets a new one. */
  refused(): void {
    const grant = this.#login?.oauth && grants.get(this.#login.oauth);
    if (grant) grant.renewAt = 0;
  }
}

function accessToken(oauth: OAuth, timeoutMs: number): Promise<string> {
  const grant = grants.get(oauth) ?? { renewAt: 0, refreshToken: oauth.refreshToken };
  grants.set(oauth, grant);
  if (!grant.accessToken || Date.now() >= grant.renewAt) {
    grant.renewAt = Number.POSITIVE_INFINITY;
    grant.accessToken = renew(oauth, grant, timeoutMs).catch((error) => {
      grant.renewAt = 0;
      throw error;
    });
  }
  return grant.accessToken;
}

/** RFC 6749, sections 4.4 and 6. nodemailer's own client lacks the first, which Microsoft 365 needs. */
async function renew(oauth: OAuth, grant: Grant, timeoutMs: number): Promise<string> {
  const { tokenUrl, clientId, clientSecret, scope } = oauth;
  const { refreshToken } = grant;
  const response = await fetch(tokenUrl, {
    method: "POST",
    redirect: "error",
    signal: AbortSignal.timeout(timeoutMs),
    body: new URLSearchParams({
      client_id: clientId,
      grant_type: refreshToken ? "refresh_token" : "client_credentials",
      ...(refreshToken && { refresh_token: refreshToken.reveal() }),
      ...(clientSecret && { client_secret: clientSecret.reveal() }),
      ...(scope && { scope }),
    }),
  }).catch((error: Error) => {
    throw new AccountTrouble("connection_failed", `No OAuth2 token: ${describeError(error.cause ?? error)}`);
  });
  const answer: Record<string, unknown> = Object(await response.json().catch(() => null));
  if (!response.ok || typeof answer.access_token !== "string" || !answer.access_token) {
    const sanitise = sanitiser([clientSecret, refreshToken].filter((secret) => secret !== undefined));
    const words = sanitise(
      [answer.error ?? `HTTP ${response.status}`, answer.error_description].filter(Boolean).join(": "),
    );
    const refused = response.status === 400 || response.status === 401;
    throw new AccountTrouble(refused ? "login_refused" : "connection_failed", oneLine(`No OAuth2 token: ${words}`));
  }
  if (refreshToken && typeof answer.refresh_token === "string") grant.refreshToken = new Secret(answer.refresh_token);
  // Early, so that it does not run out between here and the login.
  grant.renewAt = Date.now() + (Number(answer.expires_in) || 600) * 900;
  return answer.access_token;
}

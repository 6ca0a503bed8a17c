import type { Variables } from "@outbox/core";

export const mailProviders = ["gmail", "microsoft", "ses", "smtp", "none"] as const;
export type MailProvider = (typeof mailProviders)[number];

/** What is known when a question's turn comes. */
export interface Known {
  mail: MailProvider;
  texts: boolean;
  values: Variables;
}

export interface Question {
  variable: string;
  /** Serves as the prompt, and as the flag's help. */
  text: string;
  secret?: boolean;
  when(known: Known): unknown;
  /** Offered as the answer, and taken as it when nobody is asked. */
  usual?(known: Known): string | undefined;
  /** The usual answer is right, so nobody is asked. */
  settled?(known: Known): boolean;
}

const smtpUrls: Partial<Record<MailProvider, string>> = {
  gmail: "smtps://smtp.gmail.com",
  microsoft: "smtp://smtp.office365.com:587",
};

const forMail = ({ mail }: Known): boolean => mail !== "none";
const isHosted = ({ mail }: Known): boolean => mail in smtpUrls;
const withOAuth = ({ values }: Known): unknown => values.SMTP_OAUTH_CLIENT_ID;
const withOwnMailbox = (known: Known): unknown => !isHosted(known) && /^imaps?:/.test(known.values.IMAP_URL ?? "");
const forTexts = ({ texts }: Known): boolean => texts;

export const questions: Question[] = [
  {
    variable: "SMTP_URL",
    text: "The mail server, as in smtp://mail.example.com:587 or smtp://email-smtp.eu-west-1.amazonaws.com",
    when: forMail,
    usual: ({ mail }) => smtpUrls[mail],
    settled: isHosted,
  },
  { variable: "SMTP_USER", text: "The name to log in with", when: forMail },
  { variable: "SMTP_OAUTH_CLIENT_ID", text: "The OAuth2 client id (leave empty to use a password)", when: isHosted },
  { variable: "SMTP_OAUTH_CLIENT_SECRET", text: "The OAuth2 client secret", secret: true, when: withOAuth },
  {
    variable: "SMTP_OAUTH_REFRESH_TOKEN",
    text: "The OAuth2 refresh token",
    secret: true,
    when: (known) => withOAuth(known) && known.mail === "gmail",
  },
  {
    variable: "SMTP_OAUTH_TENANT",
    text: "The directory (tenant) id in Microsoft Entra",
    when: (known) => withOAuth(known) && known.mail === "microsoft",
  },
  {
    variable: "SMTP_PASSWORD",
    text: "Its password (for Gmail, an app password)",
    secret: true,
    when: (known) => forMail(known) && known.values.SMTP_USER && !withOAuth(known),
  },
  {
    variable: "SMTP_FROM",
    text: "The sender, as in Support <support@example.com>",
    when: forMail,
    usual: ({ values }) => (values.SMTP_USER?.includes("@") ? values.SMTP_USER : undefined),
  },
  {
    variable: "IMAP_URL",
    text: "The mailbox that bounces come to, as in imaps://imap.example.com (or none)",
    when: (known) => forMail(known) && known.mail !== "gmail",
    usual: (known) => (known.mail === "microsoft" && withOAuth(known) ? "imaps://outlook.office365.com" : undefined),
  },
  { variable: "IMAP_USER", text: "The mailbox's login, if it is not the SMTP one", when: withOwnMailbox },
  {
    variable: "IMAP_PASSWORD",
    text: "The mailbox's password",
    secret: true,
    when: (known) => withOwnMailbox(known) && known.values.IMAP_USER,
  },
  { variable: "TWILIO_ACCOUNT_SID", text: "Twilio's account SID (AC…)", when: forTexts },
  { variable: "TWILIO_API_KEY", text: "An API key (SK…; leave empty to use the auth token)", when: forTexts },
  {
    variable: "TWILIO_API_SECRET",
    text: "The key's secret",
    secret: true,
    when: (known) => forTexts(known) && known.values.TWILIO_API_KEY,
  },
  {
    variable: "TWILIO_AUTH_TOKEN",
    text: "The auth token (with an API key, needed only for callbacks)",
    secret: true,
    when: forTexts,
  },
  {
    variable: "TWILIO_FROM",
    text: "The sending number with its country code, or a Messaging Service's SID",
    when: forTexts,
  },
  { variable: "DISCORD_WEBHOOK_URL", text: "The Discord webhook that alarms go to", secret: true, when: () => true },
  {
    variable: "WATCHDOG_PING_URL",
    text: "A dead man's switch, which alone can tell when this host dies (none, to accept the risk)",
    secret: true,
    when: () => true,
  },
  { variable: "OPERATOR_EMAIL", text: "Your own address, which is told if the watchdog falls silent", when: forMail },
];

/** SMTP_URL is given as --smtp-url, which commander calls smtpUrl. */
export function flagOf({ variable }: Question): { flag: string; key: string } {
  const name = variable.toLowerCase();
  return {
    flag: `--${name.replaceAll("_", "-")}`,
    key: name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase()),
  };
}

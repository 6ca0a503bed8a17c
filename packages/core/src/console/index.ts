/** The console's addresses. The API serves the page at each, and alarms link to them, so they never change. */
export const consolePaths = [
  "/",
  "/sign-in",
  "/review",
  "/review/:code",
  "/approvals",
  "/messages",
  "/messages/:id",
  "/incidents",
  "/monitors",
  "/monitors/:slug",
  "/runs",
  "/runs/:id",
  "/decisions",
  "/journal",
  "/agents",
  "/gate",
  "/suppressions",
  "/sandbox",
] as const;
export type ConsolePath = (typeof consolePaths)[number];

export interface Session {
  operator: string;
  sandbox?: true;
}

export const signInLinkMinutes = 15;

/** The code is in the fragment, which reaches no log, and which a link preview does not use up. */
export function signInLink(url: string, code: string): string {
  return `${url}/sign-in#${code}`;
}

/** The latest that the sandbox's stand-ins have received, newest first. */
export interface Captured {
  mails: CapturedMail[];
  texts: { id: string; at: string; to: string; text: string }[];
  alarms: { id: string; at: string; title: string; text: string }[];
}

/** As read back from the bytes that the mail server was given. */
export interface CapturedMail {
  id: string;
  at: string;
  /** The envelope's, so Bcc too. */
  to: string[];
  subject?: string;
  text?: string;
  html?: string;
  files: string[];
  headers: string;
}

/** In the sandbox's home. `outbox up` writes it, and the API reads it. */
export const capturedFile = "captured.json";

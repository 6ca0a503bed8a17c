/** The console's addresses. The API serves the page at each, and alarms link to them, so they never change. */
export const consolePaths = [
  "/",
  "/sign-in",
  "/review",
  "/review/:code",
  "/approvals",
  "/messages",
  "/messages/:id",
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

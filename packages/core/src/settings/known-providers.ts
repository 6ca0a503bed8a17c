export interface Rate {
  limit: number;
  windowMs: number;
}

export interface Limits {
  /** Across all relays together. */
  connections: number;
  rate?: Rate;
}

export type MailProvider = "gmail" | "microsoft";

export function mailProviderAt(host: string): MailProvider | undefined {
  if (/^smtp\.(gmail|googlemail)\.com\.?$/i.test(host)) return "gmail";
  return /^smtp(-legacy)?\.office365\.com\.?$/i.test(host) ? "microsoft" : undefined;
}

/** Microsoft 365 refuses what goes beyond its limits, and Gmail shuts the account for up to a day. */
export function usualMailLimits(host: string, user = ""): Limits {
  switch (mailProviderAt(host)) {
    case "microsoft":
      return { connections: 3, rate: { limit: 30, windowMs: 60_000 } };
    case "gmail": {
      const isWorkspace = /@(?!(gmail|googlemail)\.com$)/i.test(user);
      return { connections: 5, rate: { limit: isWorkspace ? 2000 : 500, windowMs: 86_400_000 } };
    }
    default:
      return { connections: 5 };
  }
}

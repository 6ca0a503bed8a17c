import { SetupError } from "../refusal.ts";
import { Secret } from "../secret.ts";
import { type Environment, required, requireHttps } from "./environment.ts";
import { mailProviderAt } from "./known-providers.ts";

export interface OAuth {
  tokenUrl: string;
  clientId: string;
  clientSecret?: Secret;
  /** Without one, the application logs in as itself. */
  refreshToken?: Secret;
  scope?: string;
}

export type MailLogin = { user: string } & ({ password: Secret; oauth?: undefined } | { oauth: OAuth });

/** `PREFIX_USER` and `PREFIX_PASSWORD` outrank a login inside the URL. */
export function readCredentials(
  env: Environment,
  prefix: string,
  suffix: string,
  url: URL,
): { user?: string; password?: Secret } {
  const fromUrl = (part: string): string | undefined => {
    try {
      return decodeURIComponent(part) || undefined;
    } catch {
      throw new SetupError(
        `The login in ${prefix}_URL${suffix} has a bare %. Write it as %25, or use ${prefix}_PASSWORD${suffix}.`,
      );
    }
  };
  const password = env.secret(`${prefix}_PASSWORD${suffix}`)?.reveal() ?? fromUrl(url.password);
  return {
    user: env.secret(`${prefix}_USER${suffix}`)?.reveal() ?? fromUrl(url.username),
    password: password === undefined ? undefined : new Secret(password),
  };
}

export function readSmtpLogin(env: Environment, suffix: string, url: URL): MailLogin | undefined {
  const { user: given, password } = readCredentials(env, "SMTP", suffix, url);
  const oauth = readOAuth(env, suffix, url);
  if (given === undefined && !password && !oauth) return undefined;
  const user = required(`SMTP_USER${suffix}`, given, "the name to log in with");
  if (oauth && password) {
    throw new SetupError(`Both SMTP_PASSWORD${suffix} and SMTP_OAUTH_CLIENT_ID${suffix} are set. Keep one.`);
  }
  if (oauth) return { user, oauth };
  return { user, password: required(`SMTP_PASSWORD${suffix}`, password, "the password of the SMTP user") };
}

function readOAuth(env: Environment, suffix: string, smtpUrl: URL): OAuth | undefined {
  const name = (part: string): string => `SMTP_OAUTH_${part}${suffix}`;
  const [clientId, clientSecret, refreshToken] = ["CLIENT_ID", "CLIENT_SECRET", "REFRESH_TOKEN"].map((part) =>
    env.secret(name(part)),
  );
  if (!clientId && !clientSecret && !refreshToken) return undefined;

  const provider = mailProviderAt(smtpUrl.hostname);
  if (provider === "gmail") required(name("REFRESH_TOKEN"), refreshToken, "the token that the user's consent gave");
  if (!refreshToken) required(name("CLIENT_SECRET"), clientSecret, "the value of the application's secret");
  const usualUrl = (): string | undefined => {
    if (provider !== "microsoft") return provider === "gmail" ? "https://oauth2.googleapis.com/token" : undefined;
    const tenant = required(name("TENANT"), env.text(name("TENANT")), "the directory (tenant) id in Microsoft Entra");
    return `https://login.microsoftonline.com/${encodeURIComponent(tenant)}/oauth2/v2.0/token`;
  };
  const example = "https://login.example.com/oauth2/token";
  const givenUrl = env.secretUrl(name("URL"), ["https:", "http:"], example)?.reveal();
  const tokenUrl = required(name("URL"), givenUrl ?? usualUrl(), `the token endpoint, such as ${example}`);
  requireHttps(name("URL"), new URL(tokenUrl));
  // A refresh token remembers its scopes.
  const usualScope = provider === "microsoft" && !refreshToken ? "https://outlook.office365.com/.default" : undefined;
  return {
    tokenUrl,
    clientId: required(name("CLIENT_ID"), clientId, "the application's client id").reveal(),
    clientSecret,
    refreshToken,
    scope: env.text(name("SCOPE")) ?? usualScope,
  };
}

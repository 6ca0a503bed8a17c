import type { SmtpLogin } from "./types.ts";
import type { Wire } from "./wire.ts";

/** Runs the exchange that follows AUTH (RFC 4954). Gives nothing for a mechanism other than PLAIN, LOGIN or XOAUTH2. */
export async function readLogin(wire: Wire, argument: string): Promise<SmtpLogin | undefined> {
  const [mechanism = "", initialResponse] = argument.split(" ");
  switch (mechanism.toUpperCase()) {
    case "PLAIN": {
      const [, user = "", password = ""] = (await challenge(wire, "", initialResponse)).split("\0");
      return { user, password };
    }
    case "LOGIN":
      return {
        user: await challenge(wire, "Username:", initialResponse),
        password: await challenge(wire, "Password:"),
      };
    case "XOAUTH2": {
      const [user = "", bearer = ""] = (await challenge(wire, "", initialResponse)).split("\x01");
      return { user: user.replace(/^user=/, ""), password: bearer.replace(/^auth=Bearer /, ""), oauth: true };
    }
    default:
      return undefined;
  }
}

async function challenge(wire: Wire, prompt: string, initialResponse?: string): Promise<string> {
  if (initialResponse === undefined) wire.writeLine(`334 ${Buffer.from(prompt).toString("base64")}`);
  return Buffer.from(initialResponse ?? (await wire.readLine()), "base64").toString();
}

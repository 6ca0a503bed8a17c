import { domainToASCII } from "node:url";
import { limits } from "./limits.ts";
import { invalid, shown } from "./refusals.ts";

// RFC 5322's dot-atom, with the letters, marks and digits of other scripts (RFC 6531).
const localPart = /^[\w!#$%&'*+/=?^`{|}~\p{L}\p{M}\p{N}-]+(?:\.[\w!#$%&'*+/=?^`{|}~\p{L}\p{M}\p{N}-]+)*$/u;
const hostName = /^(?:(?:(?!-)[a-z0-9-]{1,63}(?<!-)\.)+[a-z][a-z0-9-]{1,62}(?<!-)|localhost)$/;
const nonAscii = /[^ -~]/;

/** One bare address. The local part keeps its case, which only the recipient's server may disregard. */
export function parseAddress(field: string, text: string): string {
  const refuse = (problem: string): Error =>
    invalid(field, `has ${shown(text)}, which ${problem}`, "Write ana@example.com or Ana Rivera <ana@example.com>.");
  const [typedLocal = "", typedDomain, extra] = withoutScheme(text).split("@", 3);
  if (typedDomain === undefined) throw refuse("is not a mail address: it has no @");
  if (extra !== undefined) throw refuse("has more than one @");
  if (/\s/.test(text)) throw refuse("has a space, so it is unclear where the address starts and ends");

  const local = typedLocal.normalize("NFC");
  const domain = asciiDomain(typedDomain);
  const address = `${local}@${domain}`;
  if (Buffer.byteLength(address) > limits.addressBytes) throw refuse(`is longer than ${limits.addressBytes} bytes`);
  // Some readers decode an encoded word even here, and would show another address than the one that was checked.
  if (!localPart.test(local) || local.includes("=?")) throw refuse("is not valid before the @");
  if (!hostName.test(domain)) throw refuse("has no valid domain after the @");
  return address;
}

function withoutScheme(text: string): string {
  if (!/^mailto:/i.test(text)) return text;
  const target = text.slice("mailto:".length);
  try {
    return decodeURIComponent(target);
  } catch {
    // A bare % is legal in an address.
    return target;
  }
}

function asciiDomain(typed: string): string {
  // The URL parser would end the name at a slash and decode escapes, and is slow on long names.
  const convertible = nonAscii.test(typed) && typed.length <= limits.addressBytes && !/[/\\?#%:]/.test(typed);
  const domain = convertible ? domainToASCII(typed) : typed.toLowerCase();
  return domain.endsWith(".") ? domain.slice(0, -1) : domain;
}

import { parsePhoneNumberFromString } from "libphonenumber-js/min";
import { invalid, shown } from "./refusals.ts";
import { parseLine, withoutInvisibleMarks } from "./strings.ts";

const longestNumber = 64;

/** A number in E.164. Without a country code it could reach a stranger anywhere, so it is refused. */
export function parsePhoneNumber(text: string, field = "number"): string {
  const refuse = (problem: string): Error =>
    invalid(field, `has ${shown(text)}, which ${problem}`, "Write +, the country code and the number: +12025550103.");
  const compact = withoutInvisibleMarks(parseLine(field, text, longestNumber))
    .normalize("NFKC")
    .replace(/[\s().'"\p{Pd}\u2212/]/gu, "")
    .replace(/^(?:tel|sms):/i, "");
  if (/\d[,;]?(?:x|ext=?|#)\d+$/i.test(compact)) throw refuse("has an extension, and a text cannot reach one");
  if (!/^\+?\p{Nd}+$/u.test(compact)) throw refuse("is not a phone number");
  if (!compact.startsWith("+")) throw refuse("has no country code after a +, so its country is unknown");
  const number = parsePhoneNumberFromString(compact, { extract: false });
  if (!number) throw refuse("has an unknown country code or an impossible length");
  // Only the length is judged: ranges open faster than the library's tables are updated.
  if (!number.isPossible()) throw refuse(`has the wrong number of digits for +${number.countryCallingCode}`);
  return number.number;
}

/** The calling code, then the country. A global service has none, nor has an unassigned range of a shared code. */
export function regionOf(e164: string): string[] | undefined {
  const number = parsePhoneNumberFromString(e164);
  return number && [number.countryCallingCode, ...(number.country ? [number.country] : [])];
}

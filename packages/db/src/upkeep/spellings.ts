import { domainToUnicode } from "node:url";
import { regionOf } from "@outbox/core/draft";

/** What people, URLs and providers put between the digits of a number. */
const gap = "(?:[ ()./\u00a0\u2010-\u2015-]|%20){0,2}";
/** A shorter run of digits without its country code could be any number. */
const shortestNationalNumber = 8;

/** A PostgreSQL pattern for the text in either case. The server's own idea of case depends on its locale. */
function anyCase(text: string): string {
  return Array.from(text, (character) => {
    const upper = character.toUpperCase();
    if (upper !== character && [...upper].length === 1) return `[${character}${upper}]`;
    if (!/[ -/:-@[-`{-~]/.test(character)) return character;
    const encoded = encodeURIComponent(character);
    return encoded === character ? `\\${character}` : `(?:\\${character}|%${anyCase(encoded.slice(1).toLowerCase())})`;
  }).join("");
}

/** A PostgreSQL pattern for the ways in which a normalised address or number gets written. */
export function spellingsOf(person: string): string {
  const [local = "", domain] = person.split("@");
  if (domain) return `${anyCase(`${local}@`)}(?:${anyCase(domain)}|${anyCase(domainToUnicode(domain) || domain)})`;
  const [code = ""] = regionOf(person) ?? [];
  const national = person.slice(1 + code.length);
  const prefix = `(?:${anyCase("+")}|00)?${code}${gap}(?:0${gap})?`;
  return `(?:${prefix}${national.length < shortestNationalNumber ? "" : "|\\(?0?"})${[...national].join(gap)}`;
}

/**
 * The same, but not as a part of something longer. Only `lookalikes`, other people's addresses that contain this one,
 * can tell the person `mary-ana@example.com` from the label `welcome-ana@example.com`.
 */
export function standingAlone(person: string, lookalikes: string[]): string {
  const parts = lookalikes.map((address) => address.split(person));
  const notAfter = parts.map(([before]) => (before ? `(?<!${anyCase(before)})` : ""));
  const notBefore = parts.map(([before, after = ""]) => (before ? "" : `(?!${anyCase(after)})`));
  return `(?<![0-9A-Za-z])${notAfter.join("")}${spellingsOf(person)}(?![0-9A-Za-z])${notBefore.join("")}`;
}

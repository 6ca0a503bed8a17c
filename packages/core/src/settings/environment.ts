import { readFileSync } from "node:fs";
import { formatDuration, parseDuration } from "../duration.ts";
import { SetupError } from "../refusal.ts";
import { Secret } from "../secret.ts";
import { describeError } from "../text.ts";

export type Variables = Readonly<Record<string, string | undefined>>;

/** Typed reads of environment variables. An error names the variable and never repeats a value, which may be secret. */
export class Environment {
  readonly #variables: Variables;

  constructor(variables: Variables) {
    this.#variables = variables;
  }

  /** The names that have a value. A blank one counts as unset, as `.env` templates leave them. */
  names(): string[] {
    return Object.keys(this.#variables).filter((name) => this.text(name) !== undefined);
  }

  text(name: string): string | undefined {
    return this.#variables[name]?.trim() || undefined;
  }

  /** Reads `NAME`, or the file that `NAME_FILE` names. */
  secret(name: string): Secret | undefined {
    const [inline, path] = [this.text(name), this.text(`${name}_FILE`)];
    if (path === undefined) return inline === undefined ? undefined : new Secret(inline);
    if (inline !== undefined) throw new SetupError(`Both ${name} and ${name}_FILE are set. Keep one.`);
    let content: string;
    try {
      content = readFileSync(path, "utf8").trim();
    } catch (cause) {
      throw new SetupError(`${name}_FILE cannot be read: ${describeError(cause)}`, { cause });
    }
    if (!content) throw new SetupError(`${name}_FILE names an empty file.`);
    return new Secret(content);
  }

  /** A URL that may hold a password. */
  secretUrl(name: string, protocols: readonly string[], example: string): Secret | undefined {
    const secret = this.secret(name);
    if (secret && !protocols.includes(URL.parse(secret.reveal())?.protocol ?? "")) {
      throw new SetupError(`${name} must be a URL such as ${example}. In a password, percent-encode # / ? and %.`);
    }
    return secret;
  }

  integer(name: string, fallback: number, min: number, max: number): number {
    const text = this.text(name);
    if (text === undefined) return fallback;
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new SetupError(`${name} must be a whole number from ${min} to ${max}.`);
  }

  duration(name: string, fallbackMs: number, minMs: number, maxMs = 86_400_000): number {
    const text = this.text(name);
    const ms = text === undefined ? fallbackMs : parseDuration(text);
    if (ms !== undefined && ms >= minMs && ms <= maxMs) return ms;
    const range = `${formatDuration(minMs)} to ${formatDuration(maxMs)}`;
    throw new SetupError(`${name} must be a duration with a unit, such as 30s, from ${range}.`);
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const text = this.text(name)?.toLowerCase();
    if (text === undefined || choices.includes(text as Choice)) return text as Choice | undefined;
    throw new SetupError(`${name} must be one of: ${choices.join(", ")}.`);
  }
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|\[::1\]|127(\.\d{1,3}){3})$/i.test(url.hostname);
}

/** For an HTTP URL that a credential travels to. */
export function requireHttps(name: string, url: URL): void {
  if (url.protocol !== "https:" && !isLoopback(url)) {
    throw new SetupError(`${name} must start with https://. Plain HTTP is allowed only on loopback.`);
  }
}

export function required<Value>(name: string, value: Value | undefined, example: string): Value {
  if (value === undefined) throw new SetupError(`${name} is not set. It should be: ${example}`);
  return value;
}

/** How a setting that has a default is switched off. */
export function isOff(text: string | undefined): boolean {
  return /^(none|off)$/i.test(text ?? "");
}

import { existsSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { SetupError, type Variables } from "@outbox/core";
import { parse } from "dotenv";

/** The `.env` of the working folder. */
export class DotEnv {
  readonly path: string;
  readonly values: Variables;
  readonly #text: string;

  constructor() {
    const exists = existsSync(".env");
    // A link stays a link.
    this.path = exists ? realpathSync(".env") : resolve(".env");
    if (exists && statSync(this.path).isDirectory()) {
      throw new SetupError(".env is a folder here. Run this in another folder, from which you will run outbox up.");
    }
    this.#text = exists ? new TextDecoder().decode(readFileSync(this.path)) : "";
    this.values = parse(this.#text);
  }

  /** Keeps every other line. Only its owner can read the file afterwards, and it is never half written. */
  write(changes: Record<string, string>): void {
    const newline = this.#text.includes("\r\n") ? "\r\n" : "\n";
    let text = this.#text;
    for (const [name, value] of Object.entries(changes)) {
      const assignment = new RegExp(`^([ \\t]*(?:export +)?)${name} *= *(?:"[^"]*"|'[^']*'|\`[^\`]*\`|.*)`, "gm");
      const line = lineFor(name, value);
      text = assignment.test(text)
        ? text.replace(assignment, (_, start) => start + line)
        : `${text}${/(^|\n)$/.test(text) ? "" : newline}${line}${newline}`;
    }
    const written = parse(text);
    const lost = Object.entries({ ...this.values, ...changes }).find(([name, value]) => written[name] !== value);
    if (lost)
      throw new SetupError(`.env cannot be changed without spoiling ${lost[0]}. Look for an unclosed quote in it.`);

    const draft = `${this.path}.${process.pid}.new`;
    try {
      writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: true });
      renameSync(draft, this.path);
    } finally {
      rmSync(draft, { force: true });
    }
  }
}

/** The format has no escapes, so the quote must be one that the value lacks. Single quotes suit a shell too. */
function lineFor(name: string, value: string): string {
  const quotes = /^[\w@%+=:,./-]*$/.test(value) ? [""] : ["'", '"', "`"];
  const line = quotes.map((quote) => `${name}=${quote}${value}${quote}`).find((one) => parse(one)[name] === value);
  if (line) return line;
  throw new SetupError(
    `${name} has every kind of quote, so .env cannot hold it. Put it in a file, and set ${name}_FILE.`,
  );
}

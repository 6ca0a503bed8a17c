/** A block of `Name: value` lines, as in a mail's head and in each part of a report. It ends at the first empty line. */
export class Fields {
  readonly #values = new Map<string, string[]>();

  constructor(text: string) {
    const [block = ""] = text.trimStart().split(/\r?\n\r?\n/, 1);
    for (const line of block.replace(/\r?\n[ \t]+/g, " ").split(/\r?\n/)) {
      const [, name, value = ""] = /^([\w-]+) ?:(.*)$/s.exec(line) ?? [];
      if (!name) continue;
      const values = this.all(name.toLowerCase());
      values.push(value.trim());
      this.#values.set(name.toLowerCase(), values);
    }
  }

  /** Names are in lower case. */
  all(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  get(name: string): string {
    return this.all(name)[0] ?? "";
  }
}

/** Drops the `rfc822;` or `smtp;` that says what kind of value follows. */
export function untyped(value: string): string {
  return value.replace(/^[\w-]+ *; */, "");
}

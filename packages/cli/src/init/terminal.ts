import { createInterface, type Interface } from "node:readline";
import { Writable } from "node:stream";
import { Refusal } from "@outbox/core";

/** Asks on standard error, so that standard output holds only results. */
export class Terminal {
  readonly #readline: Interface;
  /** Unlike `question`, this keeps lines that are pasted ahead. */
  readonly #lines: AsyncIterator<string>;
  #hidden = false;

  constructor() {
    const output = new Writable({
      write: (chunk, _encoding, done) => {
        if (!this.#hidden) process.stderr.write(chunk);
        done();
      },
    });
    // Without a history, the up arrow cannot bring back a secret.
    this.#readline = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
    this.#readline.on("SIGINT", () => {
      this.close();
      process.kill(process.pid, "SIGINT");
    });
    this.#lines = this.#readline[Symbol.asyncIterator]();
  }

  /** An empty answer gives `usual`. */
  async ask(text: string, usual = "", secret = false): Promise<string> {
    const hint = usual && (secret ? "[keep what is set] " : `[${usual}] `);
    process.stderr.write(`${text}\n`);
    this.#readline.setPrompt(`  ${secret ? "(hidden) " : ""}${hint}> `);
    this.#readline.prompt();
    this.#hidden = secret;
    const { value, done } = await this.#lines.next();
    this.#hidden = false;
    if (secret || done) process.stderr.write("\n");
    if (done) throw new Refusal("invalid", "The input ended before the questions did.");
    return value.trim() || usual;
  }

  /** The first letters are enough. */
  async choose<Choice extends string>(text: string, choices: readonly Choice[], usual: Choice): Promise<Choice> {
    for (;;) {
      const answer = (await this.ask(`${text} (${choices.join(", ")})`, usual)).toLowerCase();
      const [choice, ...others] = choices.filter((one) => one.startsWith(answer));
      if (choice && others.length === 0) return choice;
    }
  }

  async confirm(text: string, usual: boolean): Promise<boolean> {
    return (await this.choose(text, ["yes", "no"], usual ? "yes" : "no")) === "yes";
  }

  close(): void {
    this.#readline.close();
  }
}

const mask = "[secret]";

/** A credential that prints and serialises masked. Only `reveal` gives the value. */
export class Secret {
  readonly #value: string;

  constructor(value: string) {
    this.#value = value;
  }

  reveal(): string {
    return this.#value;
  }

  /** Masks the value in text that came from outside, such as a reply that echoes a login. */
  scrub(text: string): string {
    return text.replaceAll(this.#value, mask);
  }

  toString(): string {
    return mask;
  }

  toJSON(): string {
    return mask;
  }
}

/** A sandbox's token opens no real outbox, and says so. */
export const sandboxTokenPrefix = "outbox_sandbox_";

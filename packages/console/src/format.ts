import type { Mailbox } from "@outbox/core";

export function number(value: number): string {
  return value.toLocaleString("en");
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function mailboxes(list: Mailbox[] = []): string {
  return list.map(({ name, address }) => (name ? `${name} <${address}>` : address)).join(", ");
}

export function fileSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** An approver must see what is there, so characters that hide or reorder text are spelt out. */
export function revealed(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\r\n]|[\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `⟨U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );
}

// The same drafts for every contender. Each is a function of its number alone.

const english =
  "the refund for your order left our warehouse today and should reach you within three working days".split(" ");
const others = "Grüße für Ihre Bestellung très bientôt ご注文 ありがとう заказ отправлен envío mañana 👍".split(" ");

function prose(seed, characters, words) {
  let state = Math.imul(seed + 1, 2654435761) >>> 0;
  let text = "";
  for (let count = 1; text.length < characters; count += 1) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    text += words[(state >>> 16) % words.length] + (count % 11 === 0 ? ".\n" : " ");
  }
  return text.trim();
}

const file = Buffer.from(Array.from({ length: 100_000 }, (_, index) => Math.imul(index, 2654435761) >>> 24)).toString(
  "base64",
);

export const workloads = {
  plain: (n) => ({ to: `person${n}@example.com`, subject: `Order ${n}`, text: prose(n, 1000, english) }),

  /** HTML with text, non-ASCII throughout, and a 100 kB attachment on every tenth. */
  varied(n) {
    const text = prose(n, 500 + (n % 7) * 400, [...english, ...english, ...others]);
    return {
      to: `Zoë Müller <person${n}@example.com>`,
      subject: `Ihre Bestellung ${n} ist unterwegs – danke`,
      text,
      html: `<html><body><p>${text.replaceAll("\n", "</p>\n<p>")}</p></body></html>`,
      ...(n % 10 === 0 && { attachments: [{ filename: `Rechnung ${n}.pdf`, content: file }] }),
    };
  },

  keyed: (n) => ({ ...workloads.plain(n), key: `order-${n}` }),

  texts: (n) => ({ to: `+1202${2_000_000 + n}`, text: `Order ${n} arrives today between two and four.` }),
};

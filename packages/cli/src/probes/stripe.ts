import { formatDuration, Refusal } from "@outbox/core";
import { type Context, createContext } from "../context.ts";
import { type Findings, type ProbeOptions, probeName, runProbe } from "./probe.ts";
import { type Charge, decimalsOf, type LineItem, type PaymentLink, Stripe } from "./stripe-api.ts";

export interface StripeOptions extends ProbeOptions {
  /** The first product and price belong to the first link, and so on. */
  link: string[];
  product: string[];
  price: string[];
  since?: number;
}

interface Expected {
  product: string;
  /** An id, or an amount as `money` writes it. */
  price: string;
}

const mostCharges = 1000;

export function probeStripe(context: Context, options: StripeOptions): Promise<number> {
  const expected = readExpected(options);
  // The sandbox hides every credential, but this one only reads, and the command is nothing without it.
  const stripe = new Stripe(createContext({}).env);
  return runProbe(context, "stripe", probeName("stripe", options, [...expected.keys()]), options, async () => {
    const findings: Findings = { problems: [], evidence: [] };
    const unseen = new Map(expected);
    // The API finds a link by its id alone, and people know links by their URLs.
    for await (const link of stripe.list<PaymentLink>("payment_links")) {
      const items = [link.id, link.url].flatMap((name) => unseen.get(name) ?? []);
      for (const name of [link.id, link.url]) unseen.delete(name);
      if (items.length > 0) await checkLink(stripe, link, items, findings);
      if (unseen.size === 0) break;
    }
    for (const name of unseen.keys())
      findings.problems.push(`${name} is not a payment link of this account, in this key's mode.`);
    return reportCharges(stripe, options.since ?? 86_400_000, findings);
  });
}

function readExpected({ link, product, price }: StripeOptions): Map<string, Expected[]> {
  if (product.length !== link.length || price.length !== link.length) {
    throw new Refusal("invalid", "Each --link needs one --product and one --price.", {
      fix: "Give the three together, for each link.",
    });
  }
  const expected = new Map<string, Expected[]>();
  for (const [index, typed] of link.entries()) {
    const name = typed.trim().replace(/\/?(?:[?#].*)?$/, "");
    const item = { product: (product[index] as string).trim(), price: readPrice((price[index] as string).trim()) };
    expected.set(name, [...(expected.get(name) ?? []), item]);
  }
  return expected;
}

function readPrice(text: string): string {
  if (/^(price|plan)_\w+$/.test(text)) return text;
  const [, amount, code] =
    /^(\d+(?:,\d{3})*(?:\.\d+)?) ?([a-z]{3})$/i.exec(text.replace(/^([a-z]{3}) ?(.+)$/i, "$2 $1")) ?? [];
  if (!amount || !code) {
    throw new Refusal("invalid", `--price ${text} is neither a price's id nor an amount with its currency.`, {
      fix: 'Write it as "49.00 USD".',
    });
  }
  const currency = code.toLowerCase();
  return money(Math.round(Number(amount.replaceAll(",", "")) * 10 ** decimalsOf(currency)), currency);
}

function money(minor: number, currency: string): string {
  const decimals = decimalsOf(currency);
  return `${(minor / 10 ** decimals).toFixed(decimals)} ${currency.toUpperCase()}`;
}

async function checkLink(
  stripe: Stripe,
  link: PaymentLink,
  expected: Expected[],
  { problems, evidence }: Findings,
): Promise<void> {
  const faults = link.active ? [] : ["is not active"];
  const unsold = new Set(expected);
  const sold: string[] = [];
  for await (const { price } of stripe.list<LineItem>(`payment_links/${link.id}/line_items`, {
    "expand[]": "data.price.product",
  })) {
    if (!price) continue;
    const { id, name = id, active } = price.product;
    const amount = price.unit_amount === null ? price.id : money(price.unit_amount, price.currency);
    const wanted = [...unsold].find(
      ({ product }) => product === id || product.toLowerCase() === name.trim().toLowerCase(),
    );
    if (wanted) unsold.delete(wanted);
    if (!wanted) faults.push(`sells ${name} (${id}), which is not expected`);
    else if (![price.id, amount].includes(wanted.price))
      faults.push(`sells ${name} for ${amount} (${price.id}), not ${wanted.price}`);
    if (!active || !price.active) faults.push(`sells ${name}, whose ${active ? "price" : "product"} is archived`);
    sold.push(`${name} for ${amount}`);
  }
  faults.push(...[...unsold].map(({ product }) => `does not sell ${product}`));
  problems.push(...faults.map((fault) => `${link.id} ${fault}.`));
  if (faults.length === 0) evidence.push(`${link.id} is active, and sells ${sold.join(" and ")}.`);
}

async function reportCharges(stripe: Stripe, sinceMs: number, { problems, evidence }: Findings): Promise<Findings> {
  const counts = { succeeded: 0, pending: 0, failed: 0 };
  const takings = new Map<string, number>();
  let read = 0;
  for await (const charge of stripe.list<Charge>("charges", {
    "created[gte]": String(Math.floor((Date.now() - sinceMs) / 1000)),
  })) {
    const { status, currency, amount_captured, amount_refunded } = charge;
    counts[status] += 1;
    if (status === "succeeded")
      takings.set(currency, (takings.get(currency) ?? 0) + Math.max(0, amount_captured - amount_refunded));
    if (++read === mostCharges) break;
  }
  const total = [...takings].map(([currency, minor]) => money(minor, currency)).join(" and ");
  const which =
    read === mostCharges ? `The latest ${mostCharges} charges` : `Charges in the last ${formatDuration(sinceMs)}`;
  const summary = `${which}: ${counts.succeeded} succeeded${total && ` (${total} after refunds)`}, ${counts.pending} pending, ${counts.failed} failed.`;
  return { problems, evidence: [...evidence, summary], counts };
}

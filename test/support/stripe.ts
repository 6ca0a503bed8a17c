import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A payment link with one item. */
export function paymentLink(name, { active = true, product = {}, price = {} } = {}) {
  const sold = { id: `prod_${name}`, object: "product", name, active: true, ...product };
  const priced = {
    id: `price_${name}`,
    object: "price",
    active: true,
    currency: "usd",
    unit_amount: 4900,
    product: sold,
    ...price,
  };
  return {
    id: `plink_${name}`,
    object: "payment_link",
    active,
    url: `https://buy.stripe.com/test_${name}`,
    items: [{ id: `li_${name}`, object: "item", quantity: 1, price: priced }],
  };
}

export function charge(id, fields = {}) {
  const created = Math.floor(Date.now() / 1000);
  return {
    id,
    object: "charge",
    created,
    currency: "usd",
    status: "succeeded",
    amount: 4900,
    amount_captured: 4900,
    amount_refunded: 0,
    ...fields,
  };
}

/**
 * Three lists of Stripe's API, on loopback: bearer keys, cursors, a limit of 1 to 100, ids in place of what is not
 * expanded, and a refusal of unknown parameters. `failures` are statuses to answer the next requests with.
 */
export async function startStripe({ links = [], charges = [] }) {
  const stripe = { key: "rk_test_51StandInKey0042", links, charges, failures: [], url: undefined };
  const refusal = (status, message) => [
    status,
    { error: { type: status < 500 ? "invalid_request_error" : "api_error", message } },
  ];

  const answer = ({ pathname, searchParams: query }, authorization = "") => {
    const key = authorization.replace("Bearer ", "");
    if (key !== stripe.key) return refusal(401, `Invalid API Key provided: ${key.slice(0, 8)}****${key.slice(-4)}`);
    if (stripe.failures.length > 0) return refusal(stripe.failures.shift(), "Try again.");
    const known = ["limit", "starting_after", "expand[]", ...(pathname === "/v1/charges" ? ["created[gte]"] : [])];
    const unknown = [...query.keys()].find((name) => !known.includes(name));
    const limit = Number(query.get("limit") ?? 10);
    if (unknown || !(limit >= 1 && limit <= 100))
      return refusal(400, `Received unknown parameter: ${unknown ?? "limit"}`);

    const expands = query.getAll("expand[]").includes("data.price.product");
    const all = {
      "/v1/payment_links": links.map(({ items, ...link }) => link),
      "/v1/charges": charges.filter(({ created }) => created >= Number(query.get("created[gte]"))),
      ...Object.fromEntries(
        links.map(({ id, items }) => [
          `/v1/payment_links/${id}/line_items`,
          items.map((item) => (expands ? item : { ...item, price: { ...item.price, product: item.price.product.id } })),
        ]),
      ),
    }[pathname];
    if (!all) return refusal(404, `Unrecognized request URL (GET: ${pathname}).`);
    const from = all.findIndex(({ id }) => id === query.get("starting_after")) + 1;
    return [
      200,
      { object: "list", url: pathname, data: all.slice(from, from + limit), has_more: all.length > from + limit },
    ];
  };

  const server = createServer((request, response) => {
    const [status, body] = answer(new URL(request.url, stripe.url), request.headers.authorization);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  stripe.url = `http://127.0.0.1:${server.address().port}`;
  return stripe;
}

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An OAuth2 token endpoint on loopback, which gives each `[status, body]` in turn. */
export async function tokenEndpoint(answers) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const count = requests.push(Object.fromEntries(new URLSearchParams(await text(request))));
    const [status, body] = answers[count - 1];
    response.writeHead(status, { connection: "close" }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}/token`, requests };
}

import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";

/**
 * A receiver that does as little as a provider can, so that it leaves the cores to the sender. It does the counting:
 * `rate` runs from the first message that it takes to the last, and a second copy is an error.
 */
export async function startSink(channel, delayMs = 0) {
  const seen = new Set();
  let [first, last, duplicates, onTaken] = [0, 0, 0, () => {}];
  const take = (recipient, answer) => {
    last = performance.now();
    if (seen.size === 0) first = last;
    if (seen.has(recipient)) duplicates += 1;
    seen.add(recipient);
    if (delayMs > 0) setTimeout(answer, delayMs);
    else answer();
    onTaken();
  };
  const server = channel === "sms" ? twilioSink(take) : smtpSink(take);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  /** Resolves with the time at which this many have arrived. */
  const arrival = (count) =>
    new Promise((resolve) => {
      onTaken = () => seen.size >= count && resolve(last);
      onTaken();
    });
  return {
    port: server.address().port,
    arrival,
    async rate(count) {
      const end = await arrival(count);
      if (duplicates > 0) throw new Error(`${duplicates} recipients got a second copy.`);
      return ((count - 1) / (end - first)) * 1000;
    },
  };
}

function smtpSink(take) {
  const replies = {
    EHLO: "250-sink\r\n250-PIPELINING\r\n250-8BITMIME\r\n250 SMTPUTF8\r\n",
    DATA: "354 go on\r\n",
    QUIT: "221 bye\r\n",
  };
  return createServer({ noDelay: true }, (socket) => {
    let [pending, inData, recipient] = ["", false, ""];
    socket.on("error", () => {}).write("220 sink\r\n");
    socket.on("data", (chunk) => {
      if (inData) {
        pending = (pending + chunk.toString("latin1", Math.max(0, chunk.length - 5))).slice(-5);
        if (pending !== "\r\n.\r\n") return;
        [pending, inData] = ["", false];
        return take(recipient, () => socket.write("250 2.0.0 queued\r\n"));
      }
      const lines = (pending + chunk.toString("latin1")).split("\r\n");
      pending = lines.pop();
      recipient = lines.find((line) => line.startsWith("RCPT")) ?? recipient;
      inData = lines.at(-1) === "DATA";
      socket.write(lines.map((line) => replies[line.slice(0, 4)] ?? "250 ok\r\n").join(""));
    });
  });
}

function twilioSink(take) {
  let serial = 0;
  return createHttpServer((request, response) => {
    const answer = (code, body) =>
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.method !== "POST") return answer(200, { sid: /SM\w+/.exec(request.url)?.[0], status: "delivered" });
    let form = "";
    request.on("data", (chunk) => {
      form += chunk;
    });
    request.on("end", () => {
      serial += 1;
      const sid = `SM${String(serial).padStart(32, "0")}`;
      take(/To=[^&]*/.exec(form)[0], () => answer(201, { sid, status: "queued", num_segments: "1" }));
    });
  });
}

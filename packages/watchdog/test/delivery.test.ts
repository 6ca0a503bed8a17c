import { once } from "node:events";
import { createServer } from "node:http";
import { Environment } from "@outbox/core";
import { readWatchdogSettings } from "@outbox/core/settings";
import { expect, onTestFinished, test } from "vitest";
import { minute, watched } from "./watched.ts";

/** A loopback server that counts its requests, and answers as `answer` says. */
async function listener() {
  const target = { hits: 0, answer: [200, "OK"], url: "" };
  const server = createServer((_request, response) => {
    target.hits += 1;
    response.writeHead(target.answer[0], { connection: "close" }).end(target.answer[1]);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  target.url = `http://127.0.0.1:${server.address().port}`;
  return target;
}

test.for([false, true])(
  "30 monitors that go stale during a 429 are grouped, stored and posted after the wait (only in the body: %s)",
  async (bodyOnly) => {
    const { add, age, after, discord, restart, apiHasListened, incidents, messages } = await watched();
    for (let job = 0; job < 30; job += 1) await add({ slug: `job-${job}`, every: "1h" });
    await age("3 hours");
    await apiHasListened();
    let requests = 0;
    discord.script = ({ step }) => {
      if (step === "execute" && ++requests === 1) return { kind: "rate-limit", retryAfter: 40, bodyOnly };
    };
    expect(await after()).toEqual([]);

    await restart();
    await messages(1, "dead", "mailbox_full");
    expect(await after(35_000)).toEqual([]);
    expect(requests).toBe(1);
    expect((await incidents()).map(({ announcedAt }) => announcedAt)).toEqual(Array(31).fill(null));

    const posts = await after(1000);
    expect(posts).toEqual([expect.stringMatching(/^(?=.*Alarm: 30 monitors late or failing)(?=.*1 dead letter)/s)]);
    expect(new Set(posts[0].match(/job-\d+/g)).size).toBe(30);
  },
);

test.for([{ kind: "server-error" }, { kind: "reset" }, { kind: "garbage", body: "{}" }])(
  "an alarm waits through %o, while health fails and the outside ping is withheld",
  async (fault) => {
    const outside = await listener();
    const { messages, after, discord, restart, watch, status } = await watched({ WATCHDOG_PING_URL: outside.url });
    await after();
    await watch().pingOutside();
    expect(outside.hits).toBe(1);

    discord.script = () => fault;
    await messages(1, "dead", "mailbox_full");
    await after();
    await restart();
    await watch().pingOutside();
    expect(outside.hits).toBe(1);
    expect((await status()).checks).toContainEqual(expect.objectContaining({ id: "watchdog", status: "failing" }));

    discord.script = undefined;
    expect(await after()).toEqual([expect.stringMatching(/^Alarm: 1 dead letter/)]);
    await watch().pingOutside();
    expect(outside.hits).toBe(2);
  },
);

test("a deleted webhook turns health to failing before any alarm needs it, and is then left alone", async () => {
  const { after, discord, status } = await watched();
  await after(6 * minute);
  expect((await status()).health).toBe("ok");

  let requests = 0;
  discord.script = () => {
    requests += 1;
    return { kind: "deleted" };
  };
  await after(6 * minute);
  await after(6 * minute);
  const { health, checks } = await status();
  expect([health, requests]).toEqual(["failing", 1]);
  expect(checks.find(({ id }) => id === "watchdog").found).toContain("Unknown Webhook");

  discord.script = undefined;
  expect(await after(6 * minute)).toEqual([]);
  expect((await status()).health).toBe("ok");
});

test("status says that nothing outside watches until a ping is set or waived, and a ping that fails alarms", async () => {
  const outside = await listener();
  const { after, restart, watch, status } = await watched();
  for (const [setting, advised] of [
    ["", true],
    ["None", false],
    [`${outside.url}/s3cret`, false],
  ]) {
    await restart({ WATCHDOG_PING_URL: setting });
    await after();
    const { health, checks } = await status();
    expect([health, checks.some(({ id }) => id === "outside-ping")]).toEqual(["ok", advised]);
  }

  outside.answer = [200, "OK (not found)"];
  await watch().pingOutside();
  expect(await after()).toEqual([]);
  expect(await after(minute)).toEqual([expect.stringMatching(/^Alarm: The outside ping is failing(?!.*s3cret)/s)]);
});

test("an API that beats but cannot be reached at its address alarms, unless that is over in a moment", async () => {
  const proxy = await listener();
  const { after, watch } = await watched({ WATCHDOG_API_URL: proxy.url });
  const answering = async (status, ms) => {
    proxy.answer = [status, ""];
    await watch().knockOnApi();
    return after(ms);
  };
  expect([await answering(502), await answering(200, minute), await answering(502, minute)].flat()).toEqual([]);
  expect(await answering(502, 10_000)).toEqual([expect.stringMatching(/^Alarm: The API is unreachable.*502/s)]);
});

test.for([
  ["WATCHDOG_STATUS", "08:00"],
  ["WATCHDOG_DIGEST", "0 25 * * *"],
  ["WATCHDOG_TZ", "Mars"],
  ["WATCHDOG_PING_URL", "hc-ping.com/abc"],
  ["WATCHDOG_API_URL", "http://me:secret@127.0.0.1"],
])("%s=%s is refused by name", ([name, value]) => {
  expect(() => readWatchdogSettings(new Environment({ [name]: value }))).toThrow(new RegExp(`^${name} `));
});

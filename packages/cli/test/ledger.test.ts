import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runningApiWithCli } from "../../../test/support/cli.ts";
import { outbox } from "../../../test/support/ledger.ts";
import { finished, freePort, launch, launchOutbox } from "../../../test/support/processes.ts";
import { charge, paymentLink, startStripe } from "../../../test/support/stripe.ts";

test("the wrapper passes input, output, signals and the exit code through, and nothing from .env", async () => {
  const { cli, agent, cwd, envOf, client } = await runningApiWithCli();
  writeFileSync(join(cwd, ".env"), "SMTP_PASSWORD=hunter2\n");
  const script = 'cat; printf "[$SMTP_PASSWORD] $1"; echo oops > /dev/stderr; exit 7';
  const waiting = launchOutbox(["run", "waits", "--", "sh", "-c", "echo ready; exec sleep 600"], {
    cwd,
    env: envOf(agent),
  });
  const [passed, missing, once] = await Promise.all([
    cli(agent, ["run", "verify", "--cron", "0 4 * * *", "--", "sh", "-c", script, "sh", "--json"], {
      input: "in ",
      env: { TZ: "Asia/Tokyo" },
    }),
    cli(agent, ["run", "typo", "--", "no-such-program"]),
    cli(agent, ["once", "key", "--every", "1h", "--", "no-such-program"]),
    waiting.printed(/ready/),
  ]);
  expect(passed).toMatchObject({ code: 7, stdout: "in [] --json", stderr: "oops\n" });
  expect([missing.code, once.code, await waiting.stop("SIGTERM")]).toEqual([127, 127, 143]);

  const { runs } = await client().ledger.runs({ status: "failed" });
  expect(Object.fromEntries(runs.map(({ task, exitCode }) => [task, exitCode]))).toEqual({
    verify: 7,
    typo: 127,
    waits: 143,
  });
  expect(await client().request({ method: "GET", path: "/v1/monitors/verify" })).toMatchObject({
    tz: "Asia/Tokyo",
    exitCode: 7,
  });
  expect(await client().ledger.once("key", "1h")).toMatchObject({ granted: true });
  const endless = launch("sh", ["-c", `${outbox} run endless -- yes | head -1`], { cwd, env: envOf(agent) });
  expect(await finished(endless)).toMatchObject({ code: 0, stdout: "y\n" });
});

test("the wrapper takes any task's name, outlasts no daemon, and stores no credential that a job prints", async () => {
  const { cli, agent, cwd, envOf, client } = await runningApiWithCli();
  writeFileSync(join(cwd, ".env"), "DATABASE_URL=postgres://app:open-sesame@db/app\n");
  const trapping = "trap 'exit 9' USR1; echo ready; while :; do sleep 0.1; done";
  const waiting = launchOutbox(["run", "waits", "--", "sh", "-c", trapping], { cwd, env: envOf(agent) });
  const [help, wrap, leaky] = await Promise.all([
    cli(agent, ["run", "help", "--", "sh", "-c", "while echo tick; do sleep 0.1; done &"]),
    cli(agent, ["run", "wrap", "--", "echo", "hi"]),
    cli(agent, ["run", "leaky", "--", "sh", "-c", 'cat .env; echo "ASSERTION FAILED: $OUTBOX_TOKEN is refused"']),
    waiting.printed(/ready/),
  ]);
  expect([help.code, wrap.stdout, await waiting.stop("SIGUSR1")]).toEqual([0, "hi\n", 9]);
  expect(leaky.stdout).toContain(agent.token);
  expect((await client().ledger.runs({ task: "leaky" })).runs).toMatchObject([
    {
      why: "[secret] is refused",
      tail: "DATABASE_URL=postgres://app:[secret]@db/app\nASSERTION FAILED: [secret] is refused\n",
    },
  ]);
});

test("a guard never exits 0 because of what it was asked about", async () => {
  const { cli, agent, client } = await runningApiWithCli();
  await client().ledger.decide({ subject: "git push", reason: "Frozen" });
  const call = ["log", "--tool", "bash", "--action", "exec", "--source", "external"];
  const results = await Promise.all([
    cli(agent, [...call, "--input", "-V; rm x"]),
    cli(agent, [...call, "--input=-V; rm x"]),
    cli(agent, ["decision", "check", "git commit\ngit push"]),
    cli(agent, ["--version"]),
  ]);
  expect(results.map(({ code }) => code)).toEqual([3, 3, 3, 0]);
});

test("with the API down a job still runs within its time, while once and decision check fail closed", async () => {
  const { cli, agent, cwd } = await runningApiWithCli();
  const env = { OUTBOX_URL: `http://127.0.0.1:${await freePort()}` };
  const [job, hung, once, check] = await Promise.all([
    cli(agent, ["run", "backup", "--", "sh", "-c", "echo saved; exit 5"], { env }),
    cli(agent, ["run", "hung", "--max-time", "100ms", "--", "sleep", "600"], { env }),
    cli(agent, ["once", "key", "--every", "1h", "--", "touch", "ran"], { env }),
    cli(agent, ["decision", "check", "anything"], { env }),
  ]);
  expect(job).toMatchObject({ code: 5, stdout: "saved\n", stderr: expect.stringContaining("cannot be reached") });
  expect([hung.code, once.code, check.code, existsSync(join(cwd, "ran"))]).toEqual([124, 1, 3, false]);
});

test("the files probe takes a folder's name as it is, also through a link", async () => {
  const { cli, agent, cwd } = await runningApiWithCli();
  mkdirSync(join(cwd, "release/a/b"), { recursive: true });
  for (const name of [".top", "a/b/page"]) writeFileSync(join(cwd, "release", name), "text");
  symlinkSync("release", join(cwd, "app [1] {a,b}"));
  const { json } = await cli(agent, ["probe", "files", "app [1] {a,b}", "--accept", "--json"]);
  expect(json).toMatchObject({ ok: true, counts: { files: 2 } });
});

test("the Stripe probe names each fault, rides out a 429, and never shows the key", async () => {
  const { cli, agent } = await runningApiWithCli();
  const stripe = await startStripe({
    links: [
      paymentLink("yen", { price: { currency: "jpy", unit_amount: 500 } }),
      paymentLink("cheap", { price: { unit_amount: 490 } }),
      paymentLink("swapped", { product: { id: "prod_mug", name: "Mug" } }),
      paymentLink("archived", { product: { active: false } }),
    ],
    charges: Array.from({ length: 150 }, (_, n) => charge(`ch_${n}`, { amount_refunded: n === 0 ? 4900 : 0 })),
  });
  stripe.failures.push(429);
  const expected = [
    ["https://buy.stripe.com/test_yen?locale=ja", "YEN", "JPY 500"],
    ["plink_cheap", "prod_cheap", "49.00 USD"],
    ["plink_swapped", "prod_swapped", "price_swapped"],
    ["plink_archived", "archived", "price_archived"],
    ["plink_gone", "gone", "1 usd"],
  ].flatMap(([link, product, price]) => ["--link", link, "--product", product, "--price", price]);
  const probe = (key) =>
    cli(agent, ["probe", "stripe", "--json", ...expected], {
      env: { STRIPE_API_KEY: key, STRIPE_API_URL: stripe.url },
    });
  const [checked, refused] = await Promise.all([probe(stripe.key), probe("sk_test_wrong9876")]);
  expect(checked).toMatchObject({
    code: 1,
    json: {
      problems: [
        "plink_cheap sells cheap for 4.90 USD (price_cheap), not 49.00 USD.",
        "plink_swapped sells Mug (prod_mug), which is not expected.",
        "plink_swapped does not sell prod_swapped.",
        "plink_archived sells archived, whose product is archived.",
        expect.stringContaining("plink_gone is not a payment link"),
      ],
      evidence: [
        "plink_yen is active, and sells yen for 500 JPY.",
        expect.stringContaining("150 succeeded (7301.00 USD"),
      ],
    },
  });
  expect(refused).toMatchObject({
    code: 1,
    json: { problems: ["Stripe answered 401. Invalid API Key provided: [secret]"] },
  });
});

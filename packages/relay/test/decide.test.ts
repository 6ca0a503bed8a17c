import fc from "fast-check";
import { expect, test } from "vitest";
import { backoff, decide } from "../src/decide.ts";

const policy = { attempts: 3, backoffMs: 1000 };
const receipt = { provider: "smtp", id: "<1@example.com>", response: "250 ok" };
const verdict = (kind) => ({ kind, receipt, reason: { code: kind, message: `It was ${kind}.` } });
const claim = (fields = {}) => ({
  id: "id",
  attempt: 1,
  failures: 0,
  probe: false,
  recipients: ["ana"],
  fates: ["sending"],
  ...fields,
});

test.for([
  ["accepted", { event: "accepted", fates: ["sent"], receipt, tried: true, failed: false }],
  ["later", { event: "deferred", fates: ["retrying"], receipt: undefined, tried: true, failed: true }],
  ["refused", { event: "refused", fates: ["dead"], receipt: undefined, tried: true, failed: false }],
  ["unknown", { event: "unanswered", fates: ["unconfirmed"], receipt: undefined, tried: true, failed: false }],
  ["account", { event: "handed back", fates: ["queued"], reason: { code: "account" }, tried: false, failed: false }],
  ["withheld", { event: "handed back", fates: ["queued"], reason: undefined, delay_ms: undefined, tried: false }],
])("what follows from %s", ([kind, report]) => {
  expect(decide(claim(), verdict(kind), policy)).toMatchObject(report);
});

test("the last try ends in a dead letter that keeps the provider's words", () => {
  expect(decide(claim({ failures: 1 }), verdict("later"), policy).fates).toEqual(["retrying"]);
  expect(decide(claim({ failures: 2 }), verdict("later"), policy)).toMatchObject({
    fates: ["dead"],
    reason: { code: "attempts_exhausted", message: "Gave up after 3 tries: It was later." },
  });
});

test("each recipient follows their own verdict, and one who has a copy is left alone", () => {
  const several = claim({ recipients: ["done", "ana", "gone", "later"], fates: ["sent", ...Array(3).fill("sending")] });
  const rejected = new Map([
    ["gone", verdict("refused")],
    ["later", verdict("later")],
  ]);
  expect(decide(several, { ...verdict("accepted"), rejected }, policy)).toMatchObject({
    fates: [null, "sent", "dead", "retrying"],
    reasons: [null, null, { code: "refused" }, { code: "later" }],
  });
});

test("a message that upsets a working account stays away longer each time, but a probe does not", () => {
  const delay = (fields) => decide(claim(fields), verdict("account"), policy).delay_ms;
  expect([1, 2, 3, 2000].map((attempt) => delay({ attempt }))).toEqual([250, 500, 1000, 300_000]);
  expect(delay({ attempt: 9, probe: true })).toBe(0);
});

test("doubt is never retried, and an account's trouble never makes a dead letter", () => {
  const failure = fc.constantFrom("later", "refused", "account");
  const outcome = fc.constantFrom("accepted", "later", "refused", "account", "unknown", "withheld");
  const property = fc.property(
    outcome,
    fc.array(fc.option(failure), { minLength: 1 }),
    fc.nat(5),
    (kind, own, failures) => {
      const recipients = own.map((_, index) => `person${index}`);
      const rejected = new Map(own.flatMap((each, index) => (each ? [[recipients[index], verdict(each)]] : [])));
      const sending = claim({ recipients, fates: own.map(() => "sending"), failures });
      for (const [index, fate] of decide(sending, { ...verdict(kind), rejected }, policy).fates.entries()) {
        const theirs = own[index] ?? kind;
        expect(fate === "sent").toBe(theirs === "accepted");
        expect(fate === "unconfirmed").toBe(theirs === "unknown");
        if (theirs === "account") expect(["queued", "retrying"]).toContain(fate);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.for([
  [0, 30_000, 30_000],
  [1, 30_000, 60_000],
  [6, 30_000, 1_920_000],
  [7, 30_000, 3_600_000],
  [2000, 30_000, 3_600_000],
  [3, 7_200_000, 7_200_000],
])("after %i failures, a first delay of %i ms has become %i, plus up to a quarter", ([failures, firstMs, least]) => {
  const delays = Array.from({ length: 200 }, () => backoff(failures, firstMs));
  expect(Math.min(...delays)).toBeGreaterThanOrEqual(least);
  expect(Math.max(...delays)).toBeLessThanOrEqual(least * 1.25);
  expect(Math.max(...delays) - Math.min(...delays)).toBeGreaterThan(least / 8);
});

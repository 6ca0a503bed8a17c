import { expect, test } from "vitest";
import { Received } from "../src/index.ts";

test.each([
  { keep: undefined, kept: 1000, oldest: 501 },
  { keep: Number.POSITIVE_INFINITY, kept: 1500, oldest: 1 },
  { keep: 0, kept: 0, oldest: undefined },
])("keep $keep holds the newest $kept items and counts them all", ({ keep, kept, oldest }) => {
  const received = new Received<number>(keep);
  for (let item = 1; item <= 1500; item++) received.add(item);
  expect([received.count, received.all.length, received.all[0]]).toEqual([1500, kept, oldest]);
});

test("waits find what is past and what is to come", async () => {
  const received = new Received<string>();
  received.add("ana");
  const waits = Promise.all([
    received.waitFor((name) => name.startsWith("a")),
    received.waitFor((name) => name.startsWith("c")),
    received.waitForCount(1),
    received.waitForCount(3),
  ]);
  for (const name of ["al", "cy"]) received.add(name);
  expect(await waits).toEqual(["ana", "cy", undefined, undefined]);
});

test("a listener hears items that are not kept, until it unsubscribes", () => {
  const received = new Received<string>(0);
  const heard: string[] = [];
  const unsubscribe = received.on((name) => heard.push(name));
  received.add("ana");
  unsubscribe();
  received.add("bo");
  expect(heard).toEqual(["ana"]);
});

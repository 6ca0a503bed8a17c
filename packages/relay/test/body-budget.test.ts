import { setImmediate as turn } from "node:timers/promises";
import { expect, test } from "vitest";
import { BodyBudget } from "../src/body-budget.ts";

test("large bodies take turns in order, one over the budget goes alone, and a failure frees its share", async () => {
  const budget = new BodyBudget();
  const running = new Map();
  const jobs = Object.entries({ a: 14, b: 14, c: 40, d: 1 }).map(([name, mb]) =>
    budget
      .during(mb * 2 ** 20, () => new Promise((_, fail) => running.set(name, fail)))
      .catch(() => running.delete(name)),
  );
  const after = async (name) => {
    running.get(name)?.();
    await turn();
    return [...running.keys()].join("");
  };
  expect([await after(), await after("a"), await after("b"), await after("c"), await after("d")]).toEqual([
    "ab",
    "b",
    "c",
    "d",
    "",
  ]);
  await Promise.all(jobs);
});

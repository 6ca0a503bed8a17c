import { Environment } from "@outbox/core";
import { expect, test } from "vitest";
import { backends } from "../support/stack.ts";
import { clean } from "./judge.ts";
import { faultRun } from "./run.ts";

const env = new Environment(process.env);
const backend = env.choice("CHAOS_BACKEND", backends);
const size = {
  seed: env.text("CHAOS_SEED") ?? "1",
  messages: env.integer("CHAOS_MESSAGES", 100_000, 100, 2_000_000),
  faults: env.integer("CHAOS_FAULTS", 200, 1, 100_000),
};

test.for(backend ? [backend] : backends)(
  `seed ${size.seed}: ${size.messages} messages outlast ${size.faults} faults, with BullMQ on %s`,
  async (backend) => {
    // The longest outages outlast the deadline of a query.
    const run = await faultRun({ ...size, backend, longestOutageMs: 13_000, onRound: console.log });
    console.log(JSON.stringify({ backend, seed: size.seed, ...run.figures }, null, 2));
    expect.soft(run.gaveUp).toBeUndefined();
    expect.soft(run.verdict).toEqual(clean);
    expect(run.figures.acknowledged).toBe(size.messages);
  },
);

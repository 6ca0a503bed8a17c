import { expect, test } from "vitest";
import { faultsOn } from "../chaos/faults.ts";
import { clean } from "../chaos/judge.ts";
import { faultRun } from "../chaos/run.ts";
import { backends } from "../support/stack.ts";

test.for(backends)(
  "every promise outlasts one fault of each kind, with BullMQ on %s",
  async (backend) => {
    const kinds = faultsOn(backend);
    const size = { messages: 1200, faults: kinds.length + 1, longestOutageMs: 1500 };
    const { gaveUp, verdict, figures } = await faultRun({ seed: 1, backend, ...size });
    expect.soft(gaveUp).toBeUndefined();
    expect.soft(verdict).toEqual(clean);
    expect(figures.acknowledged).toBe(size.messages);
    expect(Object.keys(figures.faults).sort()).toEqual(kinds.sort());
    // The faults hit work in progress, so the judge had something to judge.
    expect(figures.mostInDoubtAfterKill).toBeGreaterThan(0);
    expect(Object.keys(figures.providerMishaps).length).toBeGreaterThan(10);
  },
  480_000,
);

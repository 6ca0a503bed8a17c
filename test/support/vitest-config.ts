import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** For every suite that needs PostgreSQL. The timeouts only end a test that is stuck; none asserts a speed. */
export default defineConfig({
  test: {
    globalSetup: fileURLToPath(new URL("./shared-cluster.ts", import.meta.url)),
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
    // Most of a test's time is spent waiting for another process.
    maxWorkers: 3,
  },
});

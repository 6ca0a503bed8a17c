import { defineConfig } from "vitest/config";

/** A run makes its own cluster, and ends by its own clock. */
export default defineConfig({
  test: { testTimeout: 0, hookTimeout: 120_000, disableConsoleIntercept: true, expect: { poll: { timeout: 120_000 } } },
});

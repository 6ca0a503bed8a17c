import { defineConfig } from "vitest/config";

/** A run makes its own cluster, and gives up by itself when messages stop moving. */
export default defineConfig({
  test: { testTimeout: 0, hookTimeout: 120_000, disableConsoleIntercept: true },
});

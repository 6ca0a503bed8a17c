import { mergeConfig } from "vitest/config";
import shared from "../support/vitest-config.ts";

/** One measurement at a time, so that none disturbs another. */
export default mergeConfig(shared, {
  test: { include: ["*.bench.ts"], testTimeout: 900_000, maxWorkers: 1, disableConsoleIntercept: true },
});

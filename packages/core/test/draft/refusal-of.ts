import { Refusal } from "../../src/refusal.ts";

export interface Refused {
  code: string;
  field?: string;
  fix?: string;
  message: string;
}

/** The refusal that `action` throws, flattened for matching. Any other outcome fails the test. */
export function refusalOf(action: () => unknown): Refused {
  let result: unknown;
  try {
    result = action();
  } catch (error) {
    if (error instanceof Refusal) return { code: error.code, message: error.message, ...error.details };
    throw error;
  }
  throw new Error(`Expected a refusal, got ${JSON.stringify(result)?.slice(0, 300)}`);
}

import type { Problem } from "@outbox/core";

/** The API turned the request down. Repeating it unchanged will not help. */
export class OutboxError extends Error {
  override readonly name = "OutboxError";
  readonly code: Problem["code"];
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.fix ? `${problem.detail} ${problem.fix}` : problem.detail);
    this.code = problem.code;
    this.problem = problem;
  }
}

/** The API gave no usable answer. */
export class OutboxUnreachable extends Error {
  override readonly name = "OutboxUnreachable";
  /** `no` if the request certainly never arrived. `unknown` if it may have taken effect. */
  readonly arrived: "no" | "unknown";

  constructor(message: string, arrived: "no" | "unknown") {
    super(message);
    this.arrived = arrived;
  }
}

import { type Message, type Problem, stateMeanings } from "@outbox/core";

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

/** There is no receipt. The state says whether one may still come. */
export class NotSent extends Error {
  override readonly name = "NotSent";
  readonly outcome: Message;

  constructor(outcome: Message) {
    const { id, state, reason } = outcome;
    super(`Message ${id} is ${state}. ${stateMeanings[state]}${reason ? ` Reason: ${reason.message}` : ""}`);
    this.outcome = outcome;
  }
}

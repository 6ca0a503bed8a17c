import type { Reason } from "./message.ts";

/** Every stable problem code, with the HTTP status that it is answered with. */
export const refusalStatus = {
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  blocked: 403,
  halted: 403,
  not_found: 404,
  key_conflict: 409,
  name_taken: 409,
  wrong_state: 409,
  may_duplicate: 409,
  too_large: 413,
  unsupported_media_type: 415,
  invalid: 422,
  no_account: 422,
  too_many_requests: 429,
  unavailable: 503,
} as const;
export type RefusalCode = keyof typeof refusalStatus;

export interface RefusalDetails {
  field?: string;
  fix?: string;
  /** The stored message that the refusal is about. */
  id?: string;
  /** The rule that blocked it. */
  reason?: Reason;
  /** For the rate gate: the message that holds the slot, and when that ends. */
  earlier?: string;
  reopensAt?: string;
}

/** A request that was understood and turned down. Its text is written for the caller and holds no secret. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly code: RefusalCode;
  readonly details: RefusalDetails;

  constructor(code: RefusalCode, message: string, details: RefusalDetails = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

/** The installation is not set up to run. The message names the remedy; starting again unchanged will not help. */
export class SetupError extends Error {
  override readonly name = "SetupError";
}

/** An RFC 9457 problem, as the API answers it. */
export interface Problem extends RefusalDetails {
  type: string;
  title: string;
  status: number;
  code: RefusalCode | "internal";
  detail: string;
  sandbox?: true;
}

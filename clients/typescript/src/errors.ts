import type { Refusal } from "./generated/api.js";

/**
 * The server's code for a refusal; or `UNREACHABLE` if no whole reply came, so that a write may or
 * may not have been stored; or `BAD_REPLY` if the reply was not Slotwise's, as from a proxy.
 */
export type ErrorCode = Refusal["code"] | "UNREACHABLE" | "BAD_REPLY";

/** A call that was refused, or that failed. */
export class SlotwiseError extends Error {
  override readonly name = "SlotwiseError";
  readonly code: ErrorCode;
  /** The HTTP status, if there was a reply. */
  readonly status: number | undefined;

  constructor(code: ErrorCode, message: string, status?: number, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.status = status;
  }
}

export { type Call, Slotwise } from "./client.js";
export type { CallOptions, Options } from "./connection.js";
export { type ErrorCode, SlotwiseError } from "./errors.js";
export type * from "./generated/api.js";

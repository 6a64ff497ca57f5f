import { env } from "node:process";

/** Options for a suite that needs the binary. With CI=true it runs without, and fails. */
export const needsServer = { skip: !env.SLOTWISE && env.CI !== "true" && "SLOTWISE is not set" };

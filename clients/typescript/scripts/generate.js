// Writes src/generated/api.ts from a real server's description. With --check it only compares.

import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { URL } from "node:url";
import generate, { astToString } from "openapi-typescript";
import { startServer } from "./server.js";

const FILE = new URL("../src/generated/api.ts", import.meta.url);
const HEADER = "// Made by `npm run generate` from the server's /openapi.json. Do not edit.\n\n";
const OPTIONS = { rootTypes: true, rootTypesNoSchemaPrefix: true, defaultNonNullable: false };

const server = await startServer();
const types = await generate(new URL("/openapi.json", server.url), OPTIONS).finally(server.stop);
const code = HEADER + astToString(types);

if (!process.argv.includes("--check")) {
  writeFileSync(FILE, code);
} else if (readFileSync(FILE, "utf8").replaceAll("\r\n", "\n") !== code) {
  process.stderr.write("src/generated/api.ts is out of date; run `npm run generate`\n");
  process.exitCode = 1;
}

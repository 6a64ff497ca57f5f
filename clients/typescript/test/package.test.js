// The package as a user gets it: packed, and installed in an empty folder.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { fileURLToPath, URL } from "node:url";
import { startServer } from "../scripts/server.js";
import { needsServer } from "./support.js";

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
const read = (path) => readFileSync(join(PACKAGE, path), "utf8");

function run(cwd, [program, ...words], env = {}) {
  const done = spawnSync(program, words, {
    cwd,
    env: { ...process.env, ...env },
    encoding: "utf8",
  });
  assert.equal(done.status, 0, done.stdout + done.stderr);
  return done.stdout;
}

function emptyFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "slotwise-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** The sources alone, so that nothing rests on an earlier build. */
function copyOfPackage(t) {
  const folder = emptyFolder(t);
  for (const name of ["package.json", "tsconfig.json", "src", "scripts"]) {
    cpSync(join(PACKAGE, name), join(folder, name), { recursive: true });
  }
  symlinkSync(join(PACKAGE, "node_modules"), join(folder, "node_modules"));
  return folder;
}

test(
  "a user's program and the manual's type-check, and talk to a server",
  needsServer,
  async (t) => {
    const folder = emptyFolder(t);
    const pack = ["npm", "pack", "--json", "--pack-destination", folder];
    const [{ filename }] = JSON.parse(run(copyOfPackage(t), pack));
    writeFileSync(join(folder, "package.json"), '{"type": "module"}');
    run(folder, ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", filename]);

    const blocks = read("../../docs/memory/programs.md").matchAll(/^```ts\n(.*?)^```/gms);
    const manual = Array.from(blocks, (block) => block[1]).join("\n");
    writeFileSync(join(folder, "manual.ts"), manual);
    writeFileSync(join(folder, "program.ts"), read("test/program.ts"));
    const tsc = [join(PACKAGE, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext"];
    run(folder, [...tsc, "program.ts"]);
    const nodeTypes = ["--types", "node", "--typeRoots", join(PACKAGE, "node_modules/@types")];
    run(folder, [...tsc, ...nodeTypes, "--skipLibCheck", "manual.ts"]);

    const server = await startServer();
    t.after(server.stop);
    const env = { SLOTWISE_URL: server.url, SLOTWISE_KEY: server.adminKey };
    assert.deepEqual(JSON.parse(run(folder, [process.execPath, "program.js"], env)), {
      treatment: ["constraint"],
      verified: true,
      left: 0,
      code: "FORBIDDEN",
    });
    assert.match(run(folder, [process.execPath, "manual.js"], env), /I keep bees/);
  },
);

test("the check fails once the generated code differs from the server's", needsServer, (t) => {
  const [cwd, check] = [copyOfPackage(t), ["scripts/generate.js", "--check"]];
  run(cwd, [process.execPath, ...check]);
  appendFileSync(join(cwd, "src/generated/api.ts"), "export type Gone = string;\n");
  const done = spawnSync(process.execPath, check, { cwd, encoding: "utf8" });
  assert.equal(done.status, 1);
  assert.match(done.stderr, /out of date/);
});

test("the version is the workspace's, and the lock has no download address", () => {
  const [, version] = read("../../Cargo.toml").match(/^version = "(.*)"/m);
  assert.equal(JSON.parse(read("package.json")).version, version);
  assert.doesNotMatch(read("package-lock.json"), /"resolved"/);
});

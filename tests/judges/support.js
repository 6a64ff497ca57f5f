// What the judges share. Everything runs on loopback, and $SLOTWISE names the binary.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { ethers } from "ethers";
import solc from "solc";

export const cwd = mkdtempSync(join(tmpdir(), "slotwise-"));
after(() => rmSync(cwd, { recursive: true }));

export function slotwise(command, status = 0) {
  const run = spawnSync(process.env.SLOTWISE, [...command.split(" "), "--json"], { cwd, encoding: "utf8" });
  assert.equal(run.status, status, run.stderr);
  return run.stdout.trim().split("\n").map((line) => JSON.parse(line));
}

/** Starts a server, and gives the loopback URL that it prints. */
export async function start(t, program, args) {
  const child = spawn(program, args, { cwd, stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => child.kill());
  for await (const line of createInterface({ input: child.stdout })) {
    const address = line.match(/127\.0\.0\.1:\d+/);
    if (address) {
      child.stdout.resume();
      return `http://${address[0]}`;
    }
  }
  throw new Error(`${program} did not start`);
}

function compile() {
  const sources = { "Emitter.sol": { content: readFileSync("Emitter.sol", "utf8") } };
  const settings = { viaIR: true, evmVersion: "cancun", outputSelection: { "*": { "*": ["abi", "evm.bytecode.object"] } } };
  const output = JSON.parse(solc.compile(JSON.stringify({ language: "Solidity", sources, settings })));
  assert.ok(output.contracts, JSON.stringify(output.errors));
  return output.contracts["Emitter.sol"].Emitter;
}

/** A fresh anvil, and a way to deploy emitters on it. */
export async function chain(t, flags = []) {
  const platform = readdirSync("node_modules/@foundry-rs").find((name) => name.startsWith("anvil-"));
  const anvil = resolve("node_modules/@foundry-rs", platform, "bin/anvil");
  const url = await start(t, anvil, ["--host", "127.0.0.1", "--port", "0", ...flags]);
  const provider = new ethers.JsonRpcProvider(url, undefined, { pollingInterval: 20, cacheTimeout: -1 });
  t.after(() => provider.destroy());
  const { abi, evm } = compile();
  const factory = new ethers.ContractFactory(abi, evm.bytecode.object, await provider.getSigner());
  return { url, provider, deploy: async () => (await factory.deploy()).waitForDeployment() };
}

export const send = async (transaction) => (await transaction).wait();

slotwise("corpus generate --records 30 -o corpus.jsonl");
slotwise("mine --corpus corpus.jsonl --out run");
export const wires = readFileSync(join(cwd, "run/patches.hex"), "utf8").split("\n").slice(0, 8);
const verdicts = slotwise("validate genesis run/patches.hex --corpus corpus.jsonl --chain");
export const roots = [slotwise("state root genesis")[0].root, ...verdicts.map((verdict) => verdict.new_root)];

// Slotwise against anvil, solc and ethers, all on loopback. $SLOTWISE names the binary.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { ethers } from "ethers";
import solc from "solc";

const cwd = mkdtempSync(join(tmpdir(), "slotwise-"));
after(() => rmSync(cwd, { recursive: true }));

function slotwise(command, status = 0) {
  const run = spawnSync(process.env.SLOTWISE, [...command.split(" "), "--json"], { cwd, encoding: "utf8" });
  assert.equal(run.status, status, run.stderr);
  return run.stdout.trim().split("\n").map((line) => JSON.parse(line));
}

/** Starts a server, and gives the loopback URL that it prints. */
async function start(t, program, args) {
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

slotwise("corpus generate --records 30 -o corpus.jsonl");
slotwise("mine --corpus corpus.jsonl --out run");
const wires = readFileSync(join(cwd, "run/patches.hex"), "utf8").split("\n").slice(0, 4);
const verdicts = slotwise("validate genesis run/patches.hex --corpus corpus.jsonl --chain");
const roots = [slotwise("state root genesis")[0].root, ...verdicts.map((verdict) => verdict.new_root)];

test("logs from a real node replay over RPC", { timeout: 120_000 }, async (t) => {
  const platform = readdirSync("node_modules/@foundry-rs").find((name) => name.startsWith("anvil-"));
  const anvil = resolve("node_modules/@foundry-rs", platform, "bin/anvil");
  const url = await start(t, anvil, ["--host", "127.0.0.1", "--port", "0"]);
  const provider = new ethers.JsonRpcProvider(url, undefined, { pollingInterval: 20, cacheTimeout: -1 });
  t.after(() => provider.destroy());
  const { abi, evm } = compile();
  const factory = new ethers.ContractFactory(abi, evm.bytecode.object, await provider.getSigner());
  const deploy = async () => (await factory.deploy()).waitForDeployment();
  const [honest, lying] = [await deploy(), await deploy()];
  const send = async (transaction) => (await transaction).wait();

  const secret = ethers.id("secret");
  await send(honest.open(1, secret));
  for (const at of [0, 1, 2]) await send(honest.advance(1, roots[at], roots[at + 1], wires[at]));
  const patchSet = ethers.keccak256(ethers.concat(wires.slice(0, 3).map(ethers.keccak256)));
  await send(honest.finalize(1, secret, roots[0], patchSet, roots[3]));
  await send(honest.advance(2, roots[3], roots[4], wires[3]));
  await send(lying.advance(5, roots[0], roots[2], wires[0]));

  const [good] = slotwise(`chain replay --rpc ${url} --address ${honest.target}`);
  assert.deepEqual([good.ok, good.root, good.last_epoch, good.finalized], [true, roots[4], 2, false]);
  const [bad] = slotwise(`chain replay --rpc ${url} --address ${lying.target}`, 1);
  assert.deepEqual([bad.ok, bad.epoch], [false, 5]);
});

test("ethers signs a submission and recovers the validator from its receipt", { timeout: 60_000 }, async (t) => {
  const [{ signer }] = slotwise("epoch open --ledger ledger --corpus corpus.jsonl");
  const url = await start(t, process.env.SLOTWISE, "serve --ledger ledger --listen 127.0.0.1:0 --require-signatures".split(" "));
  const wallet = ethers.Wallet.createRandom();
  const headers = { "x-miner": wallet.address };
  const challenge = await (await fetch(`${url}/v1/cortex/challenge`, { headers })).json();
  const message = `slotwise submission\nledger ${challenge.ledgerId}\nepoch ${challenge.epoch}\npatch ${ethers.keccak256(wires[0])}`;
  headers["x-signature"] = await wallet.signMessage(message);
  const body = JSON.stringify({ patchBytesHex: wires[0] });
  const reply = await (await fetch(`${url}/v1/cortex/submit`, { method: "POST", headers, body })).json();
  assert.equal(reply.newStateRoot, roots[1]);

  // The receipt's hash, recomputed as docs/ledger.md describes it.
  const { hash, signature, ...hashed } = reply.receipt;
  const sorted = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value);
  assert.equal(ethers.id(JSON.stringify(hashed, sorted)), hash);
  assert.equal(ethers.verifyMessage(ethers.getBytes(hash), signature).toLowerCase(), signer);
});

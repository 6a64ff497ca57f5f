// Slotwise against anvil, solc and ethers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ethers } from "ethers";
import { chain, roots, send, slotwise, start, wires } from "./support.js";

test("logs from a real node replay over RPC", { timeout: 120_000 }, async (t) => {
  const { url, deploy } = await chain(t);
  const [honest, lying] = [await deploy(), await deploy()];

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

  // The receipt's hash, recomputed as docs/reference/ledger.md describes it.
  const { hash, signature, ...hashed } = reply.receipt;
  const sorted = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value);
  assert.equal(ethers.id(JSON.stringify(hashed, sorted)), hash);
  assert.equal(ethers.verifyMessage(ethers.getBytes(hash), signature).toLowerCase(), signer);
});

// The RPC client against anvil, behind a proxy that has each bad habit of real nodes in turn.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { ethers } from "ethers";
import { chain, cwd, roots, send, wires } from "./support.js";

const V5_VERIFIER = "0x82384e4da334a4e3e1d8d2623359dc8c4d931ed4";
const R5_REGISTRY = "0x79a9e5a1ab4d7834cb4f4fb952f1f583032021bb";

const hex = ethers.toQuantity;
const range = ({ params: [filter] }) => [Number(filter.fromBlock), Number(filter.toBlock)];
const width = (call) => range(call)[1] - range(call)[0] + 1;
const refusal = (code, message) => ({ body: { error: { code, message } } });

/** Replays through a proxy. `habit` may answer an eth_getLogs in the node's place, and `otherwise` any other call. */
async function proxied(t, node, habit, otherwise = () => false) {
  const ask = async (call) => (await fetch(node, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(call) })).json();
  const calls = [];
  const server = createServer(async (request, response) => {
    const call = JSON.parse(Buffer.concat(await request.toArray()));
    const isLogs = call.method === "eth_getLogs";
    if (isLogs) calls.push({ ...call, at: Date.now() });
    const own = isLogs ? await habit(call, ask, calls.length) : otherwise(call);
    const { status = 200, headers = {}, body = {} } = own || { body: await ask(call) };
    response.writeHead(status, headers).end(JSON.stringify({ jsonrpc: "2.0", id: call.id, ...body }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const replay = (flags, started = () => {}) =>
    new Promise((done) => {
      const command = `chain replay --json --cache cache --rpc http://127.0.0.1:${server.address().port} ${flags}`;
      started(execFile(process.env.SLOTWISE, command.split(" "), { cwd }, (error, out, message) => done({ status: error?.code ?? 0, message, ...JSON.parse(out || "{}") })));
    });
  return { calls, replay };
}

test("a replay outlasts the habits of real nodes", { timeout: 300_000 }, async (t) => {
  const { url, provider, deploy } = await chain(t);
  const registry = await deploy();
  for (const at of [0, 1, 2, 3, 4, 5]) {
    await provider.send("anvil_mine", [hex(40)]);
    await send(registry.advance(1, roots[at], roots[at + 1], wires[at]));
  }
  await provider.send("anvil_mine", [hex(10)]);
  const [flags, newest] = [`--address ${registry.target} --timeout 1`, await provider.getBlockNumber()];
  const survives = (name, habit, check = () => {}) =>
    t.test(name, async (t) => {
      const { calls, replay } = await proxied(t, url, habit);
      const found = await replay(flags);
      assert.deepEqual([found.status, found.root, found.last_block], [0, roots[6], newest], found.message);
      check(calls);
    });
  const keepsItsWidth = (calls) => assert.deepEqual(range(calls[2]), range(calls[0]));
  const twice = (reply) => (_call, _ask, count) => count <= 2 && reply;
  const edited = (edit) => async (call, ask) => ({ body: { result: edit((await ask(call)).result) } });

  for (const status of [429, 502, 503]) await survives(`${status} is waited out`, twice({ status }), keepsItsWidth);
  for (const code of [-32005, -32007]) await survives(`${code} is waited out`, twice(refusal(code, "limit exceeded")), keepsItsWidth);
  const briefly = (reply) => {
    let start;
    return () => Date.now() - (start ??= Date.now()) < 600 && reply;
  };
  await survives("a brief 504 is outlasted", briefly({ status: 504 }));
  await survives("a brief internal error is outlasted", briefly(refusal(-32603, "Internal error")));
  await survives("Retry-After is honoured", (_call, _ask, count) => count === 1 && { status: 429, headers: { "retry-after": "2" } }, (calls) => assert.ok(calls[1].at - calls[0].at >= 1990));
  await survives("-32005 can mean too wide", (call) => width(call) > 50 && refusal(-32005, "query returned more than 10000 results"));
  await survives("503 can mean too wide", (call) => width(call) > 100 && { status: 503 });
  await survives("a time-out narrows the page", (call) => width(call) > 150 && new Promise(() => {}));
  await survives("only the first logs are given", edited((logs) => logs.slice(0, 4)));
  await survives("only the last logs are given", edited((logs) => logs.slice(-4)));
  await survives("only the first blocks are searched", async (call, ask) => {
    const [from, to] = range(call);
    return { body: await ask({ ...call, params: [{ ...call.params[0], toBlock: hex(Math.min(to, from + 99)) }] }) };
  });

  let hasLied = false;
  await survives("one reply is falsely empty", (call) => {
    if (width(call) > 40) return refusal(-32602, "range too wide");
    const holdsTheLast = range(call)[0] <= newest - 10 && range(call)[1] >= newest - 10;
    if (holdsTheLast && !hasLied) return (hasLied = true) && { body: { result: [] } };
  }, () => assert.ok(hasLied));

  await t.test("a node that lacks its newest blocks does not pass for an older root", async (t) => {
    const lagging = edited((logs) => logs.filter((log) => Number(log.blockNumber) < newest - 20));
    const { replay } = await proxied(t, url, lagging, ({ params }) => Number(params[0]) >= newest - 20 && { body: { result: null } });
    assert.match((await replay(flags)).message, /leaves out logs of block/);
  });

  await t.test("a node whose index lags does not pass for an older root", async (t) => {
    const { replay } = await proxied(t, url, edited((logs) => logs.filter((log) => Number(log.blockNumber) < newest - 20)));
    const found = await replay(flags);
    assert.equal(found.status, 2);
    assert.match(found.message, /leaves out logs of block/);
  });

  await t.test("a passing error on a header does not fail an honest node", async (t) => {
    let count = 0;
    const { replay } = await proxied(t, url, () => false, ({ method }) => method === "eth_getBlockByNumber" && ++count === 3 && { status: 504 });
    const found = await replay(flags);
    assert.deepEqual([found.root, count > 3], [roots[6], true], found.message);
  });

  for (const lost of ["eth_getBlockByNumber", "eth_getBlockReceipts"]) {
    await t.test(`a lag is caught though ${lost} gives nothing for old blocks`, async (t) => {
      const lagging = edited((logs) => logs.filter((log) => Number(log.blockNumber) < newest - 20));
      const { replay } = await proxied(t, url, lagging, ({ method, params }) => method === lost && Number(params[0]) < newest - 40 && { body: { result: null } });
      assert.match((await replay(flags)).message, /leaves out logs of block/);
    });
  }

  await t.test("fetched pages survive a kill", async (t) => {
    let child;
    const { calls, replay } = await proxied(t, url, (call) => {
      if (width(call) > 40) return refusal(-32602, "range too wide");
      if (range(call)[0] > 150) child?.kill("SIGKILL");
    });
    await replay(flags, (started) => (child = started));
    child = undefined;
    const before = calls.length;
    assert.equal((await replay(flags)).root, roots[6]);
    assert.ok(range(calls[before])[0] > 100);
  });
});

test("v5 reads to the finalized block, and known contracts from their first", { timeout: 120_000 }, async (t) => {
  const { url, provider, deploy } = await chain(t, ["--number", "49773200", "--slots-in-an-epoch", "4"]);
  const emitter = await deploy();
  await provider.send("anvil_setCode", [V5_VERIFIER, await provider.getCode(emitter.target)]);
  const signature = ethers.id("CoreTexEpochContextSet(uint64,bytes32,bytes32,bytes32)");
  const setContext = (epoch, root) => send(emitter.attach(V5_VERIFIER).raw(signature, ethers.toBeHex(epoch, 32), ethers.concat([root, roots[0], roots[0]])));
  await setContext(1, roots[1]);
  await provider.send("anvil_mine", [hex(20)]);
  await setContext(2, roots[2]);

  const { calls, replay } = await proxied(t, url, () => false);
  const settled = await replay("--layout v5");
  assert.deepEqual([settled.root, settled.last_block, range(calls[0])[0]], [roots[1], (await provider.getBlock("finalized")).number, 49_773_104], settled.message);
  assert.equal((await replay("--layout v5 --to-block latest")).root, roots[2]);
  const before = calls.length;
  await replay(`--address ${R5_REGISTRY} --to-block 47232000`);
  assert.equal(range(calls[before])[0], 47_231_958);
});

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { URL } from "node:url";
import { inspect } from "node:util";
import { Slotwise } from "../dist/index.js";
import { startServer } from "../scripts/server.js";
import { needsServer } from "./support.js";

const failure = (code, status, message = /./) => ({ name: "SlotwiseError", code, status, message });

describe("with a real server", needsServer, () => {
  let server, admin;
  before(async () => {
    server = await startServer();
    admin = new Slotwise({ url: `${server.url}/`, key: server.adminKey });
  });
  after(() => server.stop());

  test("each route has one method, and the server knows it", async () => {
    const called = {};
    const { url, adminKey: key } = server;
    for (const name of Object.keys(admin)) {
      const noting = (request) => {
        called[name] = new URL(request.url).pathname;
        return fetch(request);
      };
      const client = new Slotwise({ url, key, scope: "any", fetch: noting });
      await assert.rejects(client[name]({ misspelt: 1 }), failure("INVALID", 400, /misspelt/));
      if (called[name].startsWith("/v1/memory/")) assert.equal(called[name], `/v1/memory/${name}`);
    }
    const { paths } = await (await fetch(`${url}/openapi.json`)).json();
    assert.deepEqual(Object.values(called).sort(), Object.keys(paths).sort());
  });

  test("a scope's name arrives as it is, in any script", async () => {
    const names = ["zoë", "zoÃ«", "李 雷", "🐝", "a,b", "à"];
    for (const name of names) await admin.forScope(name).remember({ text: `I am ${name}.` });
    const { scopes } = await admin.scopes();
    for (const name of names) {
      assert.ok(scopes.includes(name), name);
      const { results } = await admin.forScope(name).list();
      assert.deepEqual(
        results.map((it) => it.text),
        [`I am ${name}.`],
      );
    }
  });

  test("a refusal has the server's code, status and message", async () => {
    const { key, id } = await admin.addKey({ scope: "ann", max_role: "tool" });
    const ann = new Slotwise({ url: server.url, key });
    await assert.rejects(ann.remember({ text: "" }), failure("INVALID", 400, /`text` is empty/));
    await assert.rejects(ann.remember({ text: "Hi", role: "user" }), failure("FORBIDDEN", 403));
    await assert.rejects(ann.forScope("bob").list(), failure("FORBIDDEN", 403));
    await assert.rejects(ann.scopes(), failure("FORBIDDEN", 403));
    await assert.rejects(ann.explain({ id: "m9-00000000" }), failure("NOT_FOUND", 404));
    await assert.rejects(ann.recall({ query: "a".repeat(70_000) }), failure("TOO_LARGE", 413));
    await admin.revokeKey({ id });
    await assert.rejects(ann.list(), failure("BAD_KEY", 401));
  });
});

async function clientOf(t, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return new Slotwise({ url: `http://127.0.0.1:${server.address().port}`, key: "k" });
}

test("a reply that is not Slotwise's is an error, and no redirect is followed", async (t) => {
  for (const [status, body] of [
    [502, "<html>"],
    [200, "<html>"],
    [200, ""],
    [200, "null"],
    [307, ""],
  ]) {
    let requests = 0;
    const client = await clientOf(t, (_, reply) => {
      requests += 1;
      reply.writeHead(status, { Location: "/elsewhere" }).end(body);
    });
    await assert.rejects(client.list(), failure("BAD_REPLY", status));
    assert.equal(requests, 1);
  }
});

test("a broken connection is UNREACHABLE, with its cause", async (t) => {
  const client = await clientOf(t, (request) => request.socket.destroy());
  const error = await client.list().catch((error) => error);
  assert.equal(error.code, "UNREACHABLE");
  assert.ok(error.cause instanceof Error);
});

test("a signal ends the wait with its own reason", async (t) => {
  const [controller, reason] = [new AbortController(), new Error("enough")];
  const client = await clientOf(t, () => controller.abort(reason));
  await assert.rejects(client.list({}, { signal: controller.signal }), reason);
});

test("bad options and arguments are refused before anything is sent", async () => {
  const good = { url: "http://127.0.0.1", key: "sw_secret", fetch: () => assert.fail("sent") };
  const bad = { url: ["localhost:8421", undefined], key: ["", "sw_secret\n", undefined] };
  bad.scope = ["", " ann", "ann\n", "\ud800", null];
  for (const [name, values] of Object.entries(bad)) {
    for (const value of values) {
      assert.throws(() => new Slotwise({ ...good, [name]: value }), new RegExp(`\`${name}\``));
    }
  }
  const client = new Slotwise(good);
  assert.throws(() => client.forScope(undefined), /`scope`/);
  await assert.rejects(client.remember({ text: "Hi", metadata: { n: 1n } }), /BigInt/);
  assert.doesNotMatch(inspect(client) + JSON.stringify(client), /sw_secret/);
});

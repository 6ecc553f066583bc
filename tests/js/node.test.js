import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, before, describe, it } from "node:test";

import { encode } from "@msgpack/msgpack";
import { connect } from "ecsd";

import { Daemon } from "./daemon.js";

describe("connecting from Node", { timeout: 60_000 }, () => {
  let daemon;
  before(async () => (daemon = await Daemon.start("--memory")));
  after(() => daemon.stop());

  async function ping(...parameters) {
    const client = await connect(...parameters);
    try {
      return await client.call("ping");
    } finally {
      await client.close();
    }
  }

  it("finds the daemon and its token by itself", async () => {
    Object.assign(process.env, { XDG_STATE_HOME: daemon.folder, ECSD_TOKEN: "" });
    process.env.ECSD_URL = daemon.urls.tcp;
    assert.equal(await ping(), "pong");
    assert.equal(await ping(daemon.urls.tcp.replace("tcp://127.0.0.1", "localhost")), "pong");
    assert.equal(await ping(daemon.urls.unix), "pong");
  });

  it("says why it cannot connect", async () => {
    await assert.rejects(ping(daemon.urls.tcp, { token: "wrong" }), { code: "unauthorized" });
    await assert.rejects(ping(`${daemon.urls.unix}-gone`), { code: "connection" });
    await assert.rejects(ping("redis://localhost"), /a URL is/);
  });

  it("finishes its calls before it closes, and takes none after", async () => {
    const client = await connect(daemon.urls.unix);
    const update = client.world().update({ steps: 1000 });
    await client.close();
    assert.equal((await update).tick, 1000);
    await assert.rejects(client.call("ping"), { code: "closed" });
  });

  it("fails while the daemon is gone, and connects again when it is back", async () => {
    const client = await connect(daemon.urls.tcp, { token: daemon.token });
    await daemon.halt();
    await assert.rejects(client.call("ping"), { code: "connection" });
    await daemon.launch();
    assert.equal(await client.call("ping"), "pong");
    await client.close();
  });

  it("reads every kind of value, one byte at a time", async (test) => {
    const many = (count) => Array.from({ length: count }, (_, i) => i);
    const value = [
      [null, true, -1, 200, -200, 70_000, -70_000, 2 ** 40, 0.5, new Date(1e3), new Date(1)],
      ["", "x".repeat(40), "x".repeat(300), new Uint8Array(3), new Uint8Array(300), many(20)],
      [{}, Object.fromEntries(many(20).map((i) => [`k${i}`, [i]]))],
    ];
    const replies = [{}, "pong", value].map((result) => encode([1, 0, null, result]));
    const server = createServer({ noDelay: true }, async (socket) => {
      for (const byte of Buffer.concat(replies)) {
        socket.write(Uint8Array.of(byte));
        await new Promise(setImmediate);
      }
      socket.resume().end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    test.after(() => server.close());
    const client = await connect(`127.0.0.1:${server.address().port}`, { token: "none" });
    assert.deepEqual(await client.call("anything"), value);
    await client.close();
  });
});

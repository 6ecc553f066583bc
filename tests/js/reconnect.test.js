import assert from "node:assert/strict";
import { it } from "node:test";

import { component, connect } from "ecsd";

import { Daemon } from "./daemon.js";

const Health = component("Health", { hp: { dtype: "int32", default: 100 } });

function reaching(mirror, wanted) {
  return new Promise((resolve) => mirror.on("status", (status) => status === wanted && resolve()));
}

it("a mirror outlasts a restart, and ends with its world", { timeout: 60_000 }, async (test) => {
  const daemon = await Daemon.start();
  test.after(() => daemon.stop());
  const client = await connect(daemon.urls.tcp, { token: daemon.token });
  test.after(() => client.close());
  const world = await client.createWorld("kept", { components: [Health] });
  const [first, second] = await world.spawnMany({ components: [Health], count: 2 });
  await world.update();
  await assert.rejects(world.mirror({ match: "Helth" }), { code: "unknown_component" });
  const mirror = await world.mirror({ match: "Health" });
  await world.despawn({ entity: first });

  await Promise.all([reaching(mirror, "connecting"), daemon.halt()]);
  assert.deepEqual([mirror.count, mirror.error.code], [2, "connection"]);

  await Promise.all([reaching(mirror, "live"), daemon.launch()]);
  await world.update();
  assert.deepEqual([...mirror.ids], [second]);

  await world.drop();
  assert.deepEqual([mirror.status, mirror.error.code], ["closed", "unknown_world"]);
});

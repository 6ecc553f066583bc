// What must hold in Node and in a browser alike. Each scenario gets a fresh world, and may use only
// its arguments, since it is also sent to a page as text.

export const scenarios = {
  async "64-bit fields, NaN and ids above 2^32 survive both ways"({ ecsd, world, equal }) {
    const Wide = ecsd.component("Wide", {
      big: { dtype: "int64" },
      unsigned: { dtype: "uint64", default: 2n ** 64n - 1n },
      real: { dtype: "float32", shape: [3] },
      friend: { dtype: "entity", default: 0 },
      text: { dtype: "str", default: "é" },
      extra: { dtype: "object", default: null },
    });
    await world.register(Wide);
    await world.despawn({ entities: await world.spawnMany({ count: 2 }) });
    await world.update();
    const big = BigInt64Array.of(-(2n ** 63n), 5n);
    const real = Float32Array.of(NaN, Infinity, -Infinity, -0, 0.5, 1);
    const columns = Wide.columns({ big, real });
    const ids = await world.spawnMany({ components: [Wide], count: 2, columns });
    equal(ids[0] > 2 ** 32, true);
    await world.update();
    const extra = { id: ids[0], huge: 2n ** 60n, bytes: Uint8Array.of(1, 2) };
    await world.setData({ entities: ids, columns: Wide.columns({ friend: ids }) });
    await world.setData({ entity: ids[1], data: Wide.data({ extra }) });

    const rows = await world.query({ match: { with: [Wide] } });
    equal(rows.ids, ids);
    equal(Wide.column(rows, "big"), big);
    equal(Wide.column(rows, "unsigned"), new BigUint64Array(2).fill(2n ** 64n - 1n));
    equal(Wide.column(rows, "real"), real);
    equal(Wide.column(rows, "friend"), ids);
    equal(Wide.column(rows, "text"), ["é", "é"]);
    equal(Wide.column(rows, "extra"), [null, extra]);
    const { entity, data } = await world.getData(ids[0]);
    equal([entity, Wide.value(data, "friend")], [ids[0], ids[0]]);
    equal(Wide.value(data, "real"), [NaN, Infinity, -Infinity]);
    equal(Wide.value((await world.getData(ids[1])).data, "big"), 5n);
  },

  async "calls are pipelined in order, and one that fails leaves the rest"({ world, equal }) {
    const calls = Array.from({ length: 5000 }, (_, i) =>
      i === 7 ? world.getData(99).catch((error) => error.code) : world.update(),
    );
    const results = await Promise.all(calls);
    equal([results[6].tick, results[7], results[4999].tick], [7, "unknown_entity", 4999]);
  },

  async "a large result is the same whole and in slices"({ world, Health, equal }) {
    const hp = Int32Array.from({ length: 600_000 }, (_, i) => i);
    await world.spawnMany({ components: [Health], count: hp.length, columns: { hp } });
    await world.update();
    const isCounting = (column, from) => column.every((value, i) => value === from + i);
    const rows = await world.query({ match: "Health" });
    equal([rows.count, isCounting(Health.column(rows, "hp"), 0)], [hp.length, true]);

    let seen = 0;
    for await (const slice of world.slices({ match: "Health" })) {
      // A call from inside the loop is answered, and does not change what the loop sees.
      await world.setData({ match: "Health", data: { hp: -1 } });
      equal(isCounting(Health.column(slice, "hp"), seen), true);
      seen += slice.count;
    }
    equal(seen, hp.length);
    for await (const slice of world.slices({ match: "Health" })) {
      equal(slice.count < hp.length, true);
      break;
    }
    equal(await world.count({ match: "Health" }), hp.length);
  },

  async "optional columns say which rows have them"({ world, Health, equal }) {
    equal((await world.query({ match: "Health" })).columns["Health.hp"], new Int32Array(0));
    await world.spawn({});
    await world.spawn({ components: [Health], data: Health.data({ hp: 3 }) });
    await world.update();
    const rows = await world.query({ match: "?Health", fields: ["hp"] });
    equal([rows.columns.hp, rows.present.hp], [Int32Array.of(0, 3), Uint8Array.of(0, 1)]);
  },

  async "a subscription gives whole deltas, merged for a slow loop"({ world, Health, equal }) {
    const ids = await world.spawnMany({ components: [Health], count: 300_000 });
    await world.update();
    const deltas = await world.subscribe({ match: "Health", window: 1 });
    await world.despawn({ entities: ids.subarray(1) });
    for (let hp = 0; hp < 5; hp++) {
      await world.batch(["set_data", { entity: ids[0], data: { hp } }], ["update"]);
    }
    const seen = [];
    for await (const { tick, reset, left, entered, changed } of deltas) {
      const rows = entered.reduce((count, slice) => count + slice.count, 0);
      const hp = changed.map((slice) => Health.column(slice, "hp")[0]);
      if (seen.push([tick, reset, left.length, rows, hp]) === 2) {
        break;
      }
    }
    equal(seen, [
      [1, true, 0, 300_000, []],
      [6, false, 299_999, 0, [4]],
    ]);
  },

  async "an observer gives events, and throws when its world goes"({ world, Health, equal }) {
    const observer = await world.observe({ components: [Health] });
    const entity = await world.spawn({ components: [Health] });
    await world.update();
    await world.drop();
    const seen = [];
    try {
      for await (const { events } of observer) {
        seen.push(...events);
      }
    } catch (error) {
      seen.push(error.code);
    }
    const added = { event: "add", entity, component: "Health", data: { "Health.hp": 100 } };
    equal(seen, [added, "unknown_world"]);
  },

  async "a mirror equals query after every tick"({ ecsd, world, Health, equal }) {
    const Label = ecsd.component("Label", {
      text: { dtype: "str", default: "" },
      at: { dtype: "int64", shape: [2], default: 0 },
    });
    await world.register(Label);
    const view = { match: "Health, ?Label where hp > 0" };
    const mirror = await world.mirror(view);
    for (let tick = 1; tick <= 30; tick++) {
      const some = (divisor) => `Health where (id + ${tick}) % ${divisor} == 0`;
      await world.spawnMany({ components: [Health], count: 20 });
      await world.setData({ match: some(3), data: { hp: tick % 4 } });
      await world.setData({ match: `Label, ${some(2)}`, data: { text: `t${tick}`, at: tick } });
      await world.addComponent({ match: some(5), component: Label });
      await world.removeComponent({ match: some(7), component: Label });
      await world.despawn({ match: some(11) });
      await world.update();
      const { ids } = await world.query(view);
      const entities = await Promise.all(Array.from(ids, (entity) => world.getData(entity)));
      const data = entities.map(({ data }) =>
        "Label.at" in data ? { ...data, "Label.at": Label.value(data, "at") } : data,
      );
      equal([mirror.tick, mirror.ids.slice().sort()], [tick, ids.slice().sort()]);
      equal(
        Array.from(ids, (entity) => mirror.get(entity)),
        data,
      );
      equal(Label.column(mirror, "text").length, ids.length);
    }
    mirror.close();
    equal(mirror.status, "closed");
  },

  async "values that would be sent wrongly are refused"({ ecsd, world, Health, equal }) {
    const problems = [
      async () => Health.columns({ hp: new Float32Array(1) }),
      () => world.count({ entities: ecsd.Ids.of(1.5) }),
      () => world.spawn({ components: [Health], data: { hp: 2n ** 64n } }),
      () => world.count({ entities: new Set([1]) }),
    ].map((attempt) => attempt().catch((error) => error.message));
    equal(await Promise.all(problems), [
      "Health.hp takes Int32Array, got Float32Array",
      "1.5 is not an entity's id",
      "18446744073709551616 does not fit in 64 bits",
      "a Set cannot be sent; use an array or an object",
    ]);
    equal(await world.count({ match: {} }), 0);
  },
};

/** Runs a scenario, and returns the pairs of values that it says are equal. */
export async function runScenario(ecsd, url, token, scenario) {
  const show = (value) =>
    JSON.stringify(value, (_key, part) => {
      if (ArrayBuffer.isView(part)) {
        return [part instanceof ecsd.Ids ? "Ids" : part[Symbol.toStringTag], ...part];
      }
      const isNumeric = typeof part === "number" || typeof part === "bigint";
      return isNumeric ? `${typeof part} ${Object.is(part, -0) ? "-0" : part}` : part;
    });
  const pairs = [];
  const equal = (actual, expected) => pairs.push([show(actual), show(expected)]);
  const Health = ecsd.component("Health", { hp: { dtype: "int32", default: 100 } });
  const client = await ecsd.connect(url, { token });
  try {
    const options = { components: [Health], lifetime: "connection" };
    const world = await client.createWorld(String(Math.random()), options);
    await scenario({ ecsd, client, world, Health, equal });
  } finally {
    await client.close();
  }
  return pairs;
}

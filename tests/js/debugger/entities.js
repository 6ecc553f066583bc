// The tree and the inspector.
import assert from "node:assert/strict";

import { becomes, button, enter, holds, inspect, labelled, lists } from "./rig.js";
import { openPanel, populate, region, shows } from "./rig.js";

const MARKUP = '<img src=x onerror="alert(1)">';

export function entityTests(it) {
  it("the tree opens by ChildOf from the keyboard, and searches", async ({ world, page, open }) => {
    const crowd = await world.spawnMany({ count: 250, components: ["Frozen"] });
    const { barrel } = await populate(world);
    await open();
    const items = page.getByRole("treeitem");
    await shows(items.nth(1), /^ship\s+Position, Health\s+1$/);
    await button(page, "Next page").click();
    await shows(page.locator(".pager"), /101–200 of 252/);
    await button(page, "Previous page").click();
    await shows(items.first(), /^rock/);

    await page.keyboard.press("/");
    for (const [key, count] of [
      ["ArrowDown", 100],
      ["ArrowDown", 100],
      ["ArrowRight", 101],
      ["ArrowDown", 101],
      ["ArrowRight", 102],
      ["ArrowDown", 102],
    ]) {
      await page.keyboard.press(key);
      await becomes(() => items.count(), count);
    }
    await page.keyboard.press("Enter");
    await holds(labelled(page, "Name"), "barrel");

    await labelled(page, "Search").fill("RRE");
    await lists(items, ["turret Health 1", "barrel"]);
    await labelled(page, "Search").fill(String(barrel));
    await lists(items, ["barrel"]);

    await world.despawn({ entity: crowd[6] });
    await world.update();
    await world.spawn({ components: ["Disabled"] });
    await world.update();
    await labelled(page, "Search").fill("#7v1");
    await lists(items, ["#7v1 Disabled"]);
  });

  it("the inspector follows an entity, and edits it", async ({ world, page, open }) => {
    const { ship, rock } = await populate(world);
    await open();
    const inspector = await inspect(page, "ship");
    const hp = labelled(inspector, "hp");
    await world.setData({ entity: ship, data: { hp: 64 } });
    await holds(hp, "64");

    await enter(hp, "1.5");
    await shows(inspector.getByRole("alert"), /hp.*1\.5/);
    await holds(hp, "1.5");
    await hp.press("Escape");
    await holds(hp, "64");

    // The other element changes while this one is being typed.
    const y = labelled(inspector, "position[1]");
    await y.fill("-2.5");
    await world.setData({ entity: ship, data: { position: [7, 7] } });
    await y.press("Enter");
    await enter(labelled(inspector, "amount"), "0.25");
    await enter(labelled(inspector, "Name"), "flagship");
    await becomes(
      () => world.getData(ship).then(({ name, data, pairs }) => [name, data, pairs]),
      [
        "flagship",
        { "Position.position": [7, -2.5], "Health.hp": 64 },
        [{ relation: "Likes", target: rock, data: { amount: 0.25 } }],
      ],
    );

    await button(inspector, "rock").click();
    await holds(hp, "5");
    await button(inspector, "Query what points at it").click();
    await shows(page.getByRole("grid"), /flagship/);
  });

  it("every type of field is edited without loss", async ({ world, page, open }) => {
    const { rock } = await populate(world);
    // The name, type, shape and first value; what is typed; and the value that it must give.
    const edits = [
      ["big", "uint64", [], 0, "18446744073709551615", 2n ** 64n - 1n],
      ["odd", "float64", [], 0, "-Infinity", -Infinity],
      ["label", "str", [], "", " 007 ", " 007 "],
      ["poem", "str", [], "a\nb", '"a\\nc"', "a\nc"],
      ["extra", "object", [], null, '{"a": [1, null]}', { a: [1, null] }],
      ["friend", "entity", [], 0, "rock", rock],
      ["wide", "int8", [17], 0, "3", Array(17).fill(3)],
    ];
    const fields = [...edits, ["alive", "bool", [], false], ["if", "int8", [1, 2], 0]].map(
      ([name, dtype, shape, first]) => ({ name, dtype, shape, default: first }),
    );
    await world.register({ name: "All", fields });
    await world.spawn({ name: "sample", components: ["All"] });
    await world.update();
    await open();
    const inspector = await inspect(page, "sample");
    for (const [name, , , , text] of edits) await enter(labelled(inspector, name), text);
    await labelled(inspector, "alive").click();
    await enter(labelled(inspector, "if[0][1]"), "128");
    await shows(inspector.getByRole("alert"), /128/);
    await enter(labelled(inspector, "if[0][1]"), "9");
    await becomes(
      async () => Object.values((await world.getData("sample")).data),
      [...edits.map((edit) => edit.at(-1)), true, [[0, 9]]],
    );
    await button(inspector, "Follow friend").click();
    await holds(labelled(inspector, "Name"), "rock");
  });

  it("structural edits are marked as staged until a step", async ({ world, page, open }) => {
    await populate(world);
    await open();
    const inspector = await inspect(page, "barrel");
    await labelled(inspector, "Add a component").selectOption("Health");
    await button(inspector, "Add").click();
    await shows(inspector.getByRole("alert"), /hp/);
    await enter(labelled(inspector, "hp"), "12");
    await shows(region(inspector, "Health"), /staged to come[^]*12/);
    await labelled(inspector, "Add a component").selectOption("Likes");
    await enter(labelled(inspector, "target"), "rock");
    await button(inspector, "Remove").click();
    await shows(inspector, /ChildOf → turret\s+staged to go/);
    await world.spawnMany({ count: 1000, components: ["Frozen"] });

    const staged = await openPanel(page, "Staged");
    await shows(staged.locator("tbody"), /add\s+Health\s+barrel\s+debugger[^]*Likes → rock/);
    await shows(staged.locator("tbody tr").last(), /spawn\s+Frozen[^]*996 more\s+tester/);

    await button(page, "Step").click();
    await shows(staged, /Nothing is staged/);
    assert.deepEqual((await world.getData("barrel")).components, ["Health", ["Likes", 1]]);
    await button(inspector, "Despawn").click();
    await shows(inspector, /staged to despawn/);
    await button(page, "Step").click();
    await shows(inspector, /not alive/);
    await button(page, "Spawn an entity").click();
    await shows(inspector, /staged to spawn/);
  });

  it("the journal says who changed an entity", async ({ world, page, open }) => {
    await populate(world);
    await world.call("add_system", { name: "rust", match: "Health", code: "hp -= 1" });
    await open();
    const journal = region(await inspect(page, "ship"), "Journal");
    await labelled(journal, "Keep a journal").click();
    await shows(journal, /complete from/);
    await world.update({ steps: 3 });
    await world.setData({ entity: "ship", data: { position: 0 } });
    await shows(journal, /Position by tester[^]*Health by system rust[^]*3 times/);
  });

  it("names and strings from a world stay text", async ({ world, page, open }) => {
    await world.register({ name: "Note", fields: [{ name: "text", dtype: "str" }] });
    await world.spawn({ name: MARKUP, components: ["Note"], data: { text: MARKUP } });
    await world.update();
    await open();
    await holds(labelled(await inspect(page, MARKUP), "text"), MARKUP);
    await lists(page.getByRole("gridcell"), [MARKUP, MARKUP]);
    assert.equal(await page.locator("main img").count(), 0);
  });
}

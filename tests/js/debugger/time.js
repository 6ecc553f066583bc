// Running, breakpoints, the recording, and the step-through of a tick.
import assert from "node:assert/strict";

import { becomes, button, enter, holds, inspect, labelled, lists } from "./rig.js";
import { openPanel, populate, region, shows } from "./rig.js";

const RUST = { name: "rust", match: "Health", code: "hp -= 1" };

export function timeTests(it) {
  it("the world steps, runs, and stops at a breakpoint", async ({ world, page, open }) => {
    await populate(world);
    await world.call("add_system", RUST);
    await open();
    await page.keyboard.press(".");
    await shows(labelled(page, "Tick"), "2");

    const panel = await openPanel(page, "Breakpoints");
    await enter(labelled(panel, "Match to pause on"), "Health where mana < 0");
    await shows(panel.getByRole("alert"), /'mana'/);
    await enter(labelled(panel, "Match to pause on"), "Health where hp == -3");
    await shows(panel, /never/);
    await button(page, "Run").click();
    await button(page, "Stopped by break1").waitFor();
    await shows(panel.locator("tbody"), /hp == -3\s+1\s+tick 9\s+rock/);

    await button(panel, "Remove").click();
    await labelled(page, "Rate").selectOption("30 Hz");
    await button(page, "Run").click();
    await becomes(async () => (await world.describe()).hz, 30);
    await button(page, "Pause").click();
    await becomes(async () => (await world.describe()).hz, 0);
  });

  it("a recording is scrubbed, compared, forked and restored", async (rig) => {
    const { client, world, page, open } = rig;
    await populate(world);
    await world.call("add_system", RUST);
    await open();
    const timeline = region(page, "Timeline");
    const history = await openPanel(page, "History");
    await labelled(timeline, "Record").click();
    await becomes(async () => (await world.describe()).history, 600);
    await world.update({ steps: 3 });
    await world.despawn({ entity: "turret" });
    await world.update({ steps: 6 });
    await shows(labelled(page, "Tick"), "10");

    const hp = labelled(await inspect(page, "ship"), "hp");
    await labelled(timeline, "Tick in view").fill("5");
    await holds(hp, "96");
    assert.equal(await hp.isEditable(), false);
    await shows(labelled(history, "Changes"), /despawned\s+2[^]*changed\s+Health.hp\s+2/);
    const values = labelled(history, "Values").locator("tbody tr");
    await lists(values, ["Health.hp 97 96"]);
    await labelled(history, "Compare with now").click();
    await lists(values, ["Health.hp 96 91"]);
    await page.keyboard.press("[");
    await holds(labelled(await inspect(page, "turret"), "hp"), "27");

    await button(timeline, "Fork…").click();
    await enter(labelled(page, "New world"), "branch");
    await holds(labelled(page, "World"), "branch");
    assert.deepEqual((await client.world("branch").getData("turret")).data, { "Health.hp": 27 });
    assert.equal((await world.describe()).tick, 10);

    await labelled(page, "World").selectOption(world.name);
    await shows(labelled(page, "Tick"), "10");
    await enter(labelled(history, "Checkpoint name"), "late");
    await labelled(timeline, "Tick in view").fill("2");
    for (const [start, tick] of [
      [button(timeline, "Restore…"), "2"],
      [button(history, "Restore"), "10"],
    ]) {
      await start.click();
      await button(page.getByRole("dialog"), "Restore").click();
      await shows(labelled(page, "Tick"), tick);
    }
  });

  it("a tick is stepped through, forwards and back", async ({ world, page, open }) => {
    await populate(world);
    await world.addComponent({ entity: "rock", component: "Frozen" });
    await world.despawn({ entity: "turret" });
    await open();
    const trace = await openPanel(page, "Trace");
    await button(trace, "Preview the next tick").click();
    const steps = labelled(trace, "Steps");
    await shows(steps, /tester.*add Frozen, rock[^]*Make table[^]*Move rock[^]*Swap ship/);
    await shows(steps, /Cascade along \(ChildOf, turret\) to barrel/);

    const table = (text) => trace.getByRole("region").filter({ hasText: text }).locator("li");
    const [plain, frozen] = [table(/PositionHealth(?!Frozen)/), table("Frozen")];
    await lists(plain, ["0 rock", "1 ship"]);
    await steps.getByText("Move rock").click();
    await lists(frozen, ["0 rock"]);
    await lists(plain.locator("del"), ["rock"]);
    await page.keyboard.press("ArrowRight");
    await lists(plain.getByRole("button"), ["ship"]);
    await shows(plain.first(), /0\s+ship/);
    await page.keyboard.press("Home");
    await lists(plain, ["0 rock", "1 ship"]);
    await lists(frozen, []);
    assert.equal((await world.describe()).tick, 1);

    await button(trace, "Capture a tick").click();
    await shows(trace, /Waiting for a tick/);
    await world.update();
    await shows(steps, /Move rock/);
  });
}

// The query console, the scene, plots, tables, systems and clients.
import assert from "node:assert/strict";

import { becomes, button, enter, eventually, holds, labelled, lists } from "./rig.js";
import { openPanel, populate, region, shows } from "./rig.js";

/** The canvas's colour at a point, as [red, green, blue, alpha]. */
function colorAt(canvas, { x, y }) {
  const read = (element, at) => [...element.getContext("2d").getImageData(...at, 1, 1).data];
  return canvas.evaluate(read, [x, y]);
}

export function viewTests(it) {
  it("a query completes, runs live, and shows its errors", async ({ world, page, open }) => {
    await populate(world);
    await open();
    const match = labelled(page, "Match");
    const cells = page.getByRole("gridcell");
    await match.fill("");
    await match.pressSequentially("hea");
    await lists(page.getByRole("listbox"), ["Health component"]);
    await match.press("Tab");
    await match.pressSequentially(" w");
    await match.press("Enter");
    await match.pressSequentially("hp > 20");
    await holds(match, "Health where hp > 20");
    await lists(cells, ["ship", "100", "turret", "30"]);
    await world.setData({ entity: "ship", data: { hp: 1 } });
    await lists(cells, ["turret", "30"]);

    for (const [text, word, message] of [
      ["Health, Frozn", "Frozn", /did you mean 'Frozen'/i],
      ["Health where hp > speed", "speed", /'speed'/],
    ]) {
      await match.fill(text);
      await shows(page.getByRole("alert"), message);
      await becomes(() => page.locator("mark").textContent(), word);
    }
  });

  it("a million rows are scrolled, sorted and drawn in part", async ({ world, page, open }) => {
    await world.spawnMany({ count: 1e6, components: ["Health", "Position"], data: { hp: 0 } });
    await world.update();
    const code = "hp = 2000000 - id; position = [id % 1000, id // 1000]";
    await world.eval({ match: "Health", code });
    await open();
    await shows(region(page, "Scene"), /a sample of (19|20),\d{3}, of 1,000,000 in view/);

    const grid = page.getByRole("grid");
    const rows = grid.getByRole("row");
    await grid.press("End");
    await shows(rows.last(), /^1,000,000\s+#1000000\s/);
    await grid.evaluate((element) => (element.scrollTop /= 2));
    await shows(rows.nth(1), /^(499,99|500,00)\d\s+#(49999|50000)\d/);
    await grid.press("Home");
    await button(grid, "Sort by Health.hp").click();
    await shows(rows.nth(1), /^1\s+#1000000\s/);
    await button(grid, "Sort by Health.hp").click();
    await shows(rows.nth(1), /^1\s+#1\s/);
    await grid.press("Enter");
    await holds(labelled(region(page, "Inspector"), "hp"), "1999999");
    assert.ok((await rows.count()) < 20);
    await world.drop();
  });

  it("the scene draws, colours, pans, zooms and picks", async ({ world, page, open }) => {
    await populate(world);
    await world.addComponent({ entity: "rock", component: "Frozen" });
    await world.update();
    await open();
    const scene = region(page, "Scene");
    const canvas = scene.locator("canvas");
    await shows(scene, /2 in view[^]*Position, Health, Frozen/);
    // Fitting puts the two at the corners of a square in the middle.
    const { x, y, width, height } = await canvas.boundingBox();
    const corner = (sign) => ({
      x: width / 2 + sign * 0.43 * height,
      y: height / 2 - sign * 0.43 * height,
    });
    const [ship, rock] = [corner(1), corner(-1)];
    const colors = () => Promise.all([ship, rock].map((at) => colorAt(canvas, at)));
    const byTable = await eventually(async () => {
      const [a, b] = await colors();
      assert.ok(a[3] > 200 && b[3] > 200 && a.join() !== b.join());
      return a;
    });
    await labelled(scene, "Colour by").selectOption("Health.hp");
    await shows(scene.locator(".ramp"), /5\s+100/);
    assert.notDeepEqual((await colors())[0], byTable);

    await page.mouse.move(x + 200, y + 100);
    await page.mouse.down();
    await page.mouse.move(x + 260, y + 90);
    await page.mouse.up();
    await page.mouse.click(x + rock.x + 60, y + rock.y - 10);
    await holds(labelled(page, "Name"), "rock");
    await shows(scene.locator(".marker"), "rock");
    await page.mouse.wheel(0, -600);
    await shows(scene, /1 in view/);
    await button(scene, "Fit the view").click();
    await shows(scene, /2 in view/);
    await labelled(page, "Match").fill("Health where hp > 50");
    await labelled(scene, "Only the query").click();
    await shows(scene, /1 in view/);
  });

  it("a plot follows a reduction, also from behind another tab", async ({ world, page, open }) => {
    await populate(world);
    await open();
    const plots = await openPanel(page, "Plots");
    await labelled(plots, "Entities to plot").fill("Health");
    await enter(labelled(plots, "Value to plot"), "sum(mana)");
    await shows(plots.getByRole("alert"), /'mana'/);
    await enter(labelled(plots, "Value to plot"), "sum(hp)");
    await shows(plots.locator("output"), /135\s+tick 1/);

    await openPanel(page, "Tables");
    await world.batch(["eval", { match: "Health", code: "hp += 10" }], ["update"]);
    await becomes(() => page.locator(".chart path").getAttribute("d"), /^M[^L]+L[^L]+$/);
    await openPanel(page, "Plots");
    await shows(plots.locator("output"), /165\s+tick 2/);
    await page.reload();
    await button(plots, "Remove the plot").click();
    await shows(plots, /No plots/);
  });

  it("tables, systems and clients are listed", async ({ world, page, open }) => {
    await populate(world);
    const heal = { name: "heal", match: "Health, !Frozen", code: "hp += rate" };
    await world.call("add_system", { ...heal, params: { rate: 1 } });
    await world.call("add_system", { name: "first", match: "Health", code: "", before: ["heal"] });
    await open();

    const tables = await openPanel(page, "Tables");
    await shows(tables.getByRole("row").nth(1), /^Position\s+Health\s+2\s+1\s+[\d.]+ (B|KiB)/);
    await button(tables.getByRole("row", { name: /^Health 1/ }), "Show rows").click();
    await holds(labelled(page, "Match"), "Health, !Position");
    await lists(page.getByRole("gridcell"), ["turret", "30"]);

    const systems = await openPanel(page, "Systems");
    await lists(systems.getByRole("heading"), ["first Health", "heal Health, !Frozen"]);
    await enter(labelled(systems, "rate"), "5");
    await button(page, "Step").click();
    await shows(region(systems, "heal"), /3 entities\s+[\d.]+ .?s\s+hp \+= rate/);
    await labelled(region(systems, "heal"), "Enabled").click();
    await button(page, "Step").click();
    await shows(labelled(page, "Tick"), "3");
    assert.deepEqual((await world.getData("turret")).data, { "Health.hp": 35 });

    await shows(await openPanel(page, "Clients"), /tester\s+tcp[^]*debugger this page/);
  });
}

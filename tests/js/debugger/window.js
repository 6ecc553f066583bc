// Logging in, losing the daemon, and the window itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { becomes, button, enter, holds, inspect, labelled, populate, shows } from "./rig.js";

export function windowTests(it) {
  it("a ticket logs in, and no URL holds the token", async ({ daemon, page, open }) => {
    const urls = [];
    page.on("request", (request) => urls.push(request.url()));
    page.on("websocket", (socket) => urls.push(socket.url().replace("ws", "http")));
    await open();
    assert.equal(page.url(), `${daemon.urls.http}/`);
    const response = await page.reload();
    await page.getByRole("tablist").waitFor();

    assert.match(response.headers()["content-security-policy"], /^default-src 'none'/);
    assert.ok(urls.every((url) => url.startsWith(daemon.urls.http) && !url.includes(daemon.token)));
    assert.ok(!(await page.evaluate(() => JSON.stringify(localStorage))).includes(daemon.token));
  });

  it("`ecsctl open` leads to a page that is logged in", async ({ daemon, world, page }) => {
    const env = { XDG_STATE_HOME: daemon.folder, ECSD_URL: daemon.urls.tcp, BROWSER: "/bin/true" };
    execFileSync("build/ecsctl", ["open", `world=${world.name}`], { env });
    await page.goto(`file://${daemon.folder}/ecsd/open.html`, { waitUntil: "commit" });
    await holds(labelled(page, "World"), world.name);
    assert.equal(page.url(), `${daemon.urls.http}/`);
  });

  it("without a good ticket it asks for the token", async ({ daemon, world, page }) => {
    await page.goto(`${daemon.urls.http}/#ticket=spent&world=${world.name}`);
    await enter(labelled(page, "Token"), "wrong");
    await shows(page.getByRole("alert"), /token/);
    await enter(labelled(page, "Token"), daemon.token);
    await holds(labelled(page, "World"), world.name);
  });

  it(
    "it says when the daemon is gone, and goes on when it is back",
    async ({ daemon, world, page, open }) => {
      await populate(world);
      await open();
      const hp = labelled(await inspect(page, "ship"), "hp");
      await holds(hp, "100");
      await daemon.halt();
      try {
        await shows(page.getByRole("alert"), /not answering/);
      } finally {
        await daemon.launch();
      }
      await world.setData({ entity: "ship", data: { hp: 7 } });
      await holds(hp, "7");
      await page.getByRole("alert").waitFor({ state: "detached" });

      await world.drop();
      await shows(page.locator("body"), /There is no world called/);
    },
    "durable",
  );

  it("the theme follows the system, and keys reach the panels", async ({ page, open }) => {
    await open();
    const isDark = async () => {
      const color = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      return Number(/\d+/.exec(color)) < 128;
    };
    assert.equal(await isDark(), false);
    await page.emulateMedia({ colorScheme: "dark" });
    await becomes(isDark, true);
    await button(page, "Switch the theme").click();
    await page.reload();
    await page.getByRole("tablist").waitFor();
    assert.equal(await isDark(), false);

    const tab = page.getByRole("tab", { selected: true });
    await page.keyboard.press("3");
    await shows(tab, "Tables");
    await page.keyboard.press("ArrowRight");
    await shows(tab, "Systems");
    await page.keyboard.press("?");
    await shows(page.getByRole("dialog"), /Run or pause/);
    await page.keyboard.press("Escape");
    await page.keyboard.press("q");
    await becomes(() => page.evaluate(() => document.activeElement.ariaLabel), "Match");
  });
}

// Chromium and a real daemon for a file of tests, and for each test a world and a page of its own.
import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { connect } from "ecsd";

import { launchBrowser } from "../browser.js";
import { Daemon } from "../daemon.js";

const PATIENCE_MS = 20_000;

const field = (name, dtype, more) => ({ name, dtype, ...more });
const COMPONENTS = [
  { name: "Position", fields: [field("position", "float32", { shape: [2], default: 0 })] },
  { name: "Health", fields: [field("hp", "int32")] },
  { name: "Frozen" },
  { name: "Likes", relation: {}, fields: [field("amount", "float32", { default: 1 })] },
];

/** A ship with a turret, which has a barrel, and a rock that the ship likes. */
export async function populate(world) {
  const spawn = (name, components, data) => world.spawn({ name, components, data });
  const rock = await spawn("rock", ["Position", "Health"], { position: [-10, -10], hp: 5 });
  const ship = await spawn("ship", ["Position", "Health", ["Likes", rock]], {
    position: [10, 10],
    hp: 100,
  });
  const turret = await spawn("turret", ["Health", ["ChildOf", ship]], { hp: 30 });
  const barrel = await spawn("barrel", [["ChildOf", turret]]);
  await world.update();
  return { rock, ship, turret, barrel };
}

/** Retries a check until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Waits until `read` gives this value, or a text that fits this pattern. */
export function becomes(read, expected) {
  const compare = expected instanceof RegExp ? assert.match : assert.deepEqual;
  return eventually(async () => compare(await read(), expected));
}

export const shows = (locator, expected) => becomes(() => locator.innerText(), expected);
export const holds = (input, expected) => becomes(() => input.inputValue(), expected);

/** Waits for a table's rows, each written as its cells' texts with single spaces between. */
export function lists(rows, expected) {
  const read = async () => (await rows.allInnerTexts()).map((r) => r.replace(/\s+/g, " ").trim());
  return becomes(read, expected);
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const labelled = (scope, name) => scope.getByLabel(name, { exact: true });
export const region = (scope, name) => scope.getByRole("region", { name, exact: true });

export async function enter(input, text) {
  await input.fill(text);
  await input.press("Enter");
}

export async function openPanel(page, name) {
  await page.getByRole("tab", { name }).click();
  return page.getByRole("tabpanel", { name });
}

export async function inspect(page, name) {
  await labelled(page, "Search").fill(name);
  await page.getByRole("treeitem", { name, exact: true }).click();
  return region(page, "Inspector");
}

/** Call it in a `describe`. It gives an `it` whose tests fail on any error in the page. */
export function rig() {
  let daemon, browser, client;
  let worlds = 0;
  before(async () => {
    [daemon, browser] = await Promise.all([Daemon.start(), launchBrowser()]);
    client = await connect(daemon.urls.tcp, { token: daemon.token, name: "tester" });
  });
  after(async () => {
    await Promise.all([client.close(), browser.close()]);
    await daemon.stop();
  });

  return (title, body, lifetime = "memory") =>
    it(title, async () => {
      const world = await client.createWorld(`w${++worlds}`, { components: COMPONENTS, lifetime });
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
      const faults = [];
      page.setDefaultTimeout(PATIENCE_MS);
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on(
        "console",
        (message) => /Policy|Trusted/.test(message.text()) && faults.push(message),
      );
      const open = async () => {
        const { ticket } = await client.call("issue_ticket");
        await page.goto(`${daemon.urls.http}/#ticket=${ticket}&world=${world.name}`);
        await page.getByRole("tablist").waitFor();
      };
      try {
        await body({ daemon, client, world, page, open });
      } finally {
        await page.close();
        assert.deepEqual(faults, []);
      }
    });
}

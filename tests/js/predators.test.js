import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { it } from "node:test";

import { launchBrowser } from "./browser.js";

it("the pasture outlasts a kill, its forks part, and the page follows it all", async (test) => {
  const program = spawn(
    "build/venv/bin/python",
    ["-u", "docs/examples/predators/main.py", "--turns", "4"],
    {
      env: { ...process.env, PYTHONPATH: "client/python/src" },
      stdio: ["pipe", "pipe", "inherit"],
    },
  );
  const exit = once(program, "exit");
  test.after(() => program.kill());
  const browser = await launchBrowser();
  test.after(() => browser.close());
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));

  const lines = createInterface(program.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value ?? assert.fail("the program ended");
  const report = async (label) => {
    const line = await nextLine();
    assert.ok(line.startsWith(`${label}: `), line);
    const [census, digest] = line.slice(label.length + 2).split(", digest ");
    return { census, digest };
  };
  const shows = (world, { census }) =>
    page.getByText(`${world}: ${census}`, { exact: true }).waitFor();

  const start = await report("start");
  assert.equal(start.census, "tick 1, 98000 sheep, 2000 wolves");
  await page.goto((await nextLine()).split(" ")[1]);
  await shows("pasture", start);
  program.stdin.write("\n");

  const killed = await report("killed");
  assert.match(killed.census, /^tick 21,/);
  assert.deepEqual(await report("restarted"), killed);

  const greedy = await report("greedy");
  const thrifty = await report("thrifty");
  assert.notEqual(greedy.census, thrifty.census);
  assert.deepEqual(await report("pasture"), greedy, "a fork has the future of its source");
  await shows("pasture", greedy);
  await shows("greedy", greedy);
  await shows("thrifty", thrifty);

  const hasWolves = await page.locator("#thrifty canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Uint32Array(data.buffer).includes(0xff3d6aff);
  });
  assert.ok(hasWolves);
  await page.reload();
  await shows("pasture", greedy);
  assert.deepEqual(errors, []);

  program.stdin.end("\n");
  assert.deepEqual(await exit, [0, null]);
});

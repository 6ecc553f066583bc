// For groups/web.py: times the TypeScript client on the world that it made, and prints nanoseconds.
import * as ecsd from "ecsd";

import { launchBrowser } from "../../js/browser.js";

// It is also sent to a page as text.
async function measure(ecsd) {
  async function medianNs(rounds, work) {
    const samples = [];
    while (samples.length < rounds) {
      const start = performance.now();
      await work();
      samples.push(1e6 * (performance.now() - start));
    }
    return samples.sort((a, b) => a - b)[rounds >> 1];
  }
  const client = await ecsd.connect();
  const world = client.world();
  const read = await medianNs(9, async () => {
    const { count, columns } = await world.query({ match: "Position, Velocity", ids: false });
    if (columns["Velocity.velocity"][3 * count - 1] !== -3) {
      throw new Error("the last row is wrong");
    }
  });
  const set = (_, i) => world.setData({ entity: 1 + i * 3889, data: { position: [i, 0.5, 2.25] } });
  // A browser's clock is too coarse for one round.
  const tenWrites = await medianNs(21, async () => {
    for (let round = 0; round < 10; round++) {
      await Promise.all(Array.from({ length: 256 }, set));
    }
  });
  await client.close();
  return { read, write: tenWrites / 10 };
}

const inNode = await measure(ecsd);
const browser = await launchBrowser();
const page = await browser.newPage();
await page.route("**/ecsd.js", (route) => route.fulfill({ path: "build/js/ecsd.js" }));
await page.goto(`${process.env.BENCH_HTTP_URL}/healthz`);
const inChromium = await page.evaluate(`import("/ecsd.js").then(${measure})`);
await browser.close();
console.log(JSON.stringify({ Node: inNode, Chromium: inChromium }));

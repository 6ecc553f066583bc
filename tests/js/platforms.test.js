import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import * as ecsd from "ecsd";

import { launchBrowser } from "./browser.js";
import { Daemon } from "./daemon.js";
import { runScenario, scenarios } from "./scenarios.js";

function eachScenario(run) {
  for (const [name, scenario] of Object.entries(scenarios)) {
    it(name, { timeout: 60_000 }, async () => {
      const pairs = await run(scenario);
      assert.ok(pairs.length > 0);
      pairs.forEach(([actual, expected]) => assert.equal(actual, expected));
    });
  }
}

describe("in Node", () => {
  let daemon;
  before(async () => (daemon = await Daemon.start("--memory")));
  after(() => daemon.stop());

  eachScenario((scenario) => runScenario(ecsd, daemon.urls.tcp, daemon.token, scenario));
});

describe("in Chromium", () => {
  let daemon, browser, page;
  before(async () => {
    [daemon, browser] = await Promise.all([Daemon.start("--memory"), launchBrowser()]);
    page = await browser.newPage();
    await page.route("**/ecsd.js", (route) => route.fulfill({ path: "build/js/ecsd.js" }));
    await page.goto(`${daemon.urls.http}/healthz`);
  });
  after(() => Promise.all([browser.close(), daemon.stop()]));

  eachScenario((scenario) =>
    page.evaluate(`import("/ecsd.js").then((ecsd) =>
      (${runScenario})(ecsd, undefined, "${daemon.token}", Object.values({ ${scenario} })[0]))`),
  );

  it("a page from elsewhere cannot connect, even with the token", async () => {
    await page.goto(`${daemon.urls.http.replace("127.0.0.1", "localhost")}/healthz`);
    const attempt = async ([url, token]) =>
      (await import("/ecsd.js")).connect(url, { token }).catch((error) => error.code);
    assert.equal(await page.evaluate(attempt, [daemon.urls.http, daemon.token]), "connection");
  });
});

import assert from "node:assert/strict";
import { createHash, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { it } from "node:test";

import * as ecsd from "ecsd";

import { checkTokenRoute } from "../../ecsd/dist/link.js";
import { launchBrowser } from "./browser.js";
import { Daemon } from "./daemon.js";
import { runScenario, scenarios } from "./scenarios.js";

const file = (name) => `build/certificates/${name}.pem`;
const caFile = file("ca");

async function start(test, certificate) {
  const tls = certificate ? ["--tls-cert", file(certificate), "--tls-key", file("key")] : [];
  const daemon = await Daemon.start("--memory", ...tls);
  test.after(() => daemon.stop());
  return daemon;
}

it("runs every scenario over TLS, trusting ECSD_CA_FILE", async (test) => {
  const { urls, token } = await start(test, "good");
  process.env.ECSD_CA_FILE = caFile;
  test.after(() => delete process.env.ECSD_CA_FILE);

  for (const scenario of Object.values(scenarios)) {
    const pairs = await runScenario(ecsd, urls.tls, token, scenario);
    pairs.forEach(([actual, expected]) => assert.equal(actual, expected));
  }
});

it("trusts only the authority that is named", async (test) => {
  const { urls, token } = await start(test, "good");

  (await ecsd.connect(urls.tls, { token, caFile })).close();
  await assert.rejects(ecsd.connect(urls.tls, { token }), /ECSD_CA_FILE/);
  await assert.rejects(ecsd.connect(urls.tls, { token, caFile: file("key") }), /CA file/);
  await assert.rejects(ecsd.connect(urls.tls.replace("tls", "tcp"), { token }), /takes TLS/);
});

for (const [name, cause] of Object.entries({
  expired: /has expired/,
  foreign: /unable to verify/,
  elsewhere: /does not match/,
})) {
  it(`refuses a certificate that is ${name}`, async (test) => {
    const { urls, token } = await start(test, name);

    await assert.rejects(ecsd.connect(urls.tls, { token, caFile }), cause);
  });
}

it("says when the port takes no TLS", async (test) => {
  const { urls, token } = await start(test);

  await assert.rejects(ecsd.connect(urls.tcp.replace("tcp", "tls"), { token }), /use tcp:/);
});

it("lets a token go to another machine only over TLS", () => {
  for (const url of [
    "tcp://far.test",
    "ws://127.0.0.1.test",
    "tcp://127.0.0.256",
    "http://[2001:db8::1]",
  ]) {
    assert.throws(() => checkTokenRoute(new URL(url), "token"), /in the clear/);
    checkTokenRoute(new URL(url), undefined);
  }
  for (const url of ["tls://far.test", "https://far.test", "tcp://LOCALHOST", "ws://[::1]"]) {
    checkTokenRoute(new URL(url), "token");
  }
});

it("connects by wss from a page that came by https", async (test) => {
  const { publicKey } = new X509Certificate(readFileSync(file("good")));
  const pin = createHash("sha256").update(publicKey.export({ type: "spki", format: "der" }));
  const browser = await launchBrowser(
    `--ignore-certificate-errors-spki-list=${pin.digest("base64")}`,
  );
  test.after(() => browser.close());
  const { urls, token } = await start(test, "good");
  const page = await browser.newPage();
  await page.route("**/ecsd.js", (route) => route.fulfill({ path: "build/js/ecsd.js" }));
  await page.goto(`${urls.https}/healthz`);

  const ping = async (token) =>
    (await (await import("/ecsd.js")).connect(undefined, { token })).call("ping");

  assert.equal(await page.evaluate(ping, token), "pong");
});

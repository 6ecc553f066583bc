import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { it } from "node:test";
import { promisify } from "node:util";

import { Daemon } from "./daemon.js";

const run = promisify(execFile);

it("the manual's examples type-check, and print what their comments say", async (test) => {
  const daemon = await Daemon.start("--memory");
  test.after(() => daemon.stop());
  const page = await readFile("docs/typescript.md", "utf8");
  const program = [...page.matchAll(/^```ts\n(.*?)^```$/gms)].map((block) => block[1]).join("");
  const shown = [...program.matchAll(/console\.log.*; \/\/ (.*\n)/g)].map((line) => line[1]);
  await writeFile("build/js/manual.ts", program);

  const options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"];
  await run("build/node_modules/.bin/tsc", [...options, "build/js/manual.ts"]);
  const env = { ...process.env, ECSD_URL: daemon.urls.unix, FORCE_COLOR: "0" };
  const { stdout } = await run(process.execPath, ["build/js/manual.js"], { env });
  assert.equal(stdout, shown.join(""));
});

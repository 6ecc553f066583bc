// A real daemon on loopback, built with sanitizers. A leak fails `stop`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export class Daemon {
  /** By scheme: `unix`, and `tcp` and `http` or else `tls` and `https`. */
  urls = {};

  static async start(...options) {
    const daemon = new Daemon();
    daemon.folder = await mkdtemp(join(tmpdir(), "ecsd-"));
    daemon.options = options;
    await daemon.launch();
    daemon.token = (await readFile(join(daemon.folder, "ecsd/token"), "utf8")).trim();
    return daemon;
  }

  /** Starts the process, on the same ports if it ran before. */
  async launch() {
    const address = (scheme) => this.urls[scheme]?.split("//")[1] ?? "127.0.0.1:0";
    const listeners = ["--listen", address("tcp"), "--http", address("http")];
    this.process = spawn(
      "build/checked/ecsd",
      [...listeners, "--unix", join(this.folder, "socket"), ...this.options],
      {
        env: { ...process.env, XDG_STATE_HOME: this.folder },
        stdio: ["ignore", "pipe", "inherit"],
      },
    );
    for await (const line of createInterface(this.process.stdout)) {
      if (line === "ready") {
        return;
      }
      const url = line.split(" ")[1];
      this.urls[url.split(":")[0]] = url;
    }
    assert.fail("the daemon did not start");
  }

  async halt() {
    this.process.kill();
    assert.deepEqual(await once(this.process, "exit"), [0, null]);
  }

  async stop() {
    await this.halt();
    await rm(this.folder, { recursive: true });
  }
}

// The entry point for Node.
import { readFile } from "node:fs/promises";
import { createConnection, isIPv4, type NetConnectOpts } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";

import { Client, type ConnectOptions } from "./client.js";
import { EcsdError } from "./error.js";
import { type Dialer, webSocketDialer } from "./link.js";

export * from "./exports.js";

const DEFAULT_PORT = 7327;

function socketDialer(url: string, address: NetConnectOpts): Dialer {
  return (listener) => {
    const socket = createConnection({
      ...address,
      // Reading straight into the inbox saves an allocation and a copy.
      onread: {
        buffer: () => listener.room(),
        callback(bytes) {
          listener.received(bytes);
          return true;
        },
      },
    });
    socket.setNoDelay();
    socket.on("error", (error) => {
      listener.closed(`no connection to ${url}: ${error.message}`);
    });
    socket.on("close", () => {
      listener.closed(`the daemon at ${url} closed the connection`);
    });
    return {
      write(chunks) {
        chunks.forEach((chunk) => socket.write(chunk));
      },
      setReading(isReading) {
        if (isReading === socket.isPaused()) {
          socket[isReading ? "resume" : "pause"]();
        }
      },
      close: () => socket.destroy(),
    };
  };
}

function parseAddress(url: string): URL {
  const full = url.includes("://") ? url : `tcp://${url}`;
  if (!URL.canParse(full) || !/^(tcp|wss?|https?):\/\/[^/]/i.test(full)) {
    throw new EcsdError(
      "connection",
      `a URL is tcp://HOST:PORT, unix://PATH or ws://HOST:PORT/rpc; got '${url}'`,
    );
  }
  return new URL(full);
}

/** The token on this machine is for this machine's daemon, and goes to no other. */
async function readLocalToken(host: string): Promise<string | undefined> {
  if (host !== "localhost" && host !== "::1" && !(isIPv4(host) && host.startsWith("127."))) {
    return undefined;
  }
  const state = setting("XDG_STATE_HOME") ?? join(homedir(), ".local", "state");
  return (await readFile(join(state, "ecsd", "token"), "utf8").catch(() => undefined))?.trim();
}

/** An empty variable counts as one that is not set. */
function setting(name: string): string | undefined {
  const value = process.env[name]?.trim();
  return value === "" ? undefined : value;
}

/**
 * Connects to `url`, or else to ECSD_URL, or else to this machine's daemon. The token is the one
 * given, or else ECSD_TOKEN, or else for a loopback address the one in the daemon's token file.
 */
export async function connect(
  url = setting("ECSD_URL") ?? "127.0.0.1",
  options: ConnectOptions = {},
): Promise<Client> {
  if (/^unix:\/\//i.test(url)) {
    return Client.connect(socketDialer(url, { path: url.slice("unix://".length) }), options);
  }
  const { protocol, hostname, port } = parseAddress(url);
  const host = hostname.replace(/^\[|\]$/g, "").toLowerCase();
  const token = options.token ?? setting("ECSD_TOKEN") ?? (await readLocalToken(host));
  // Node 18 tries only the first address of localhost, which may be one that the daemon is not on.
  const address = { host, port: port ? Number(port) : DEFAULT_PORT, autoSelectFamily: true };
  const dial = protocol === "tcp:" ? socketDialer(url, address) : webSocketDialer(url);
  return Client.connect(dial, { ...options, token });
}

// The entry point for Node.
import { readFile } from "node:fs/promises";
import { createConnection, type NetConnectOpts, type OnReadOpts, type Socket } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";

import { Client, type ConnectOptions } from "./client.js";
import { EcsdError } from "./error.js";
import { checkTokenRoute, type Dialer, isLoopback, webSocketDialer } from "./link.js";
import { tlsOpener } from "./tls.js";

export * from "./exports.js";

const DEFAULT_PORT = 7327;

export interface NodeConnectOptions extends ConnectOptions {
  /** For `tls://`, a PEM file of the certificate authorities to trust in place of Node's. */
  caFile?: string;
}

function plainOpener(address: NetConnectOpts): (onread: OnReadOpts) => Socket {
  return (onread) => createConnection({ ...address, onread });
}

function socketDialer(url: string, open: (onread: OnReadOpts) => Socket): Dialer {
  return (listener) => {
    // Reading straight into the inbox saves an allocation and a copy.
    const socket = open({
      buffer: () => listener.room(),
      callback(bytes) {
        listener.received(bytes);
        return true;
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
  if (!URL.canParse(full) || !/^(tcp|tls|wss?|https?):\/\/[^/]/i.test(full)) {
    throw new EcsdError(
      "connection",
      `a URL is tcp://HOST:PORT, tls://HOST:PORT, unix://PATH or ws://HOST:PORT/rpc; got '${url}'`,
    );
  }
  return new URL(full);
}

/** The token on this machine is for this machine's daemon, and goes to no other. */
async function readLocalToken(address: URL): Promise<string | undefined> {
  if (!isLoopback(address)) {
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

async function networkDialer(url: string, address: URL, caFile?: string): Promise<Dialer> {
  const host = address.hostname.replace(/^\[|\]$/g, "").toLowerCase();
  const port = address.port ? Number(address.port) : DEFAULT_PORT;
  // Node 18 tries only the first address of localhost, which may be one that the daemon is not on.
  const place = { host, port, autoSelectFamily: true };
  if (address.protocol === "tcp:") {
    return socketDialer(url, plainOpener(place));
  }
  if (address.protocol === "tls:") {
    return socketDialer(url, await tlsOpener(place, caFile));
  }
  if (caFile !== undefined && /^(wss|https):$/.test(address.protocol)) {
    throw new EcsdError("connection", "Node's WebSocket cannot be given a CA file; use tls://");
  }
  return webSocketDialer(url);
}

/**
 * Connects to `url`, or else to ECSD_URL, or else to this machine's daemon. The token is the one
 * given, or else ECSD_TOKEN, or else for a loopback address the one in the daemon's token file.
 * `caFile` defaults to ECSD_CA_FILE.
 */
export async function connect(
  url = setting("ECSD_URL") ?? "127.0.0.1",
  options: NodeConnectOptions = {},
): Promise<Client> {
  if (/^unix:\/\//i.test(url)) {
    return Client.connect(
      socketDialer(url, plainOpener({ path: url.slice("unix://".length) })),
      options,
    );
  }
  const address = parseAddress(url);
  const token = options.token ?? setting("ECSD_TOKEN") ?? (await readLocalToken(address));
  checkTokenRoute(address, token);
  const dial = await networkDialer(url, address, options.caFile ?? setting("ECSD_CA_FILE"));
  return Client.connect(dial, { ...options, token });
}

// The entry point for browsers and workers.
import { Client, type ConnectOptions } from "./client.js";
import { checkTokenRoute, webSocketDialer } from "./link.js";

export * from "./exports.js";

/** Connects by WebSocket. The default is the daemon that served the page. */
export async function connect(
  url = location.origin,
  options: ConnectOptions = {},
): Promise<Client> {
  checkTokenRoute(new URL(url), options.token);
  return Client.connect(webSocketDialer(url), options);
}

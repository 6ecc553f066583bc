import { definitionsOf } from "./component.js";
import { Connection } from "./connection.js";
import { EcsdError } from "./error.js";
import type { Dialer } from "./link.js";
import type { WorldOptions, WorldSummary } from "./protocol.js";
import { World } from "./world.js";

const HELLO_MS = 10_000;

export interface ConnectOptions {
  token?: string;
  /** What the daemon calls this client. */
  name?: string;
}

/**
 * Calls are pipelined and run in the order made. If the connection is lost, those that are waiting
 * fail with the code `connection` and are not sent again; the next call connects anew.
 */
export class Client {
  readonly #dial: Dialer;
  readonly #options: ConnectOptions;
  #connection: Connection;
  #isClosed = false;

  private constructor(dial: Dialer, options: ConnectOptions) {
    this.#dial = dial;
    this.#options = { token: options.token, name: options.name };
    this.#connection = this.#open();
  }

  static async connect(dial: Dialer, options: ConnectOptions): Promise<Client> {
    const client = new Client(dial, options);
    await client.call("ping");
    return client;
  }

  /** The token in use. If a ticket was given in its place, the daemon has traded it for this. */
  get token(): string | undefined {
    return this.#options.token;
  }

  /** Any method. Ids in its result are bytes, which `Ids.fromBytes` reads. */
  call<Result = unknown>(method: string, params: object = {}): Promise<Result> {
    return this.#current().call(method, params) as Promise<Result>;
  }

  /** A world that exists already. This sends nothing. */
  world(name = "default"): World {
    return new World(this.#current, name);
  }

  async createWorld(name: string, options: WorldOptions = {}): Promise<World> {
    const components = definitionsOf(options.components ?? []);
    await this.call("create_world", { ...options, world: name, components });
    return this.world(name);
  }

  listWorlds(): Promise<WorldSummary[]> {
    return this.call("list_worlds");
  }

  /** Waits for the calls that were made, then closes. Later ones fail with the code `closed`. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#connection.call("ping", {}).catch(() => undefined);
    const closed = new EcsdError("closed", "the client was closed");
    this.#connection.close(closed);
    this.#connection.error = closed;
  }

  readonly #current = (): Connection => {
    if (this.#connection.error && !this.#isClosed) {
      this.#connection = this.#open();
    }
    return this.#connection;
  };

  #open(): Connection {
    const connection = new Connection(this.#dial);
    const timeout = setTimeout(() => {
      connection.close(new EcsdError("connection", "the daemon did not answer"));
    }, HELLO_MS);
    connection.send("hello", this.#options, {
      resolve: (greeting) => {
        clearTimeout(timeout);
        this.#options.token = (greeting as ConnectOptions).token ?? this.#options.token;
      },
      reject(error) {
        clearTimeout(timeout);
        connection.close(error);
      },
    });
    return connection;
  }
}

import type { Column, Field } from "./columns.js";
import type { Connection } from "./connection.js";
import { isConnectionError } from "./error.js";
import type { Entity, Ids } from "./ids.js";
import { byName, type Rows } from "./rows.js";
import { type Delta, deltaReader, Subscription } from "./subscription.js";
import { Table } from "./table.js";

const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 2000;

export type MirrorStatus = "connecting" | "live" | "closed";

interface MirrorEvents {
  /** A delta was applied. */
  delta: Delta;
  status: MirrorStatus;
}

type Listeners = { [Name in keyof MirrorEvents]: Set<(detail: MirrorEvents[Name]) => void> };

/**
 * A local copy of a match, always as it was at one tick. If the connection is lost it keeps its
 * rows, and subscribes again when the daemon is back. Its arrays are good until the next delta.
 */
export class Mirror implements Rows {
  tick = 0;
  status: MirrorStatus = "connecting";
  /** Why it is not live, unless it was closed on request. */
  error?: Error;
  /** Settles when the first rows have come. */
  readonly ready: Promise<this>;
  readonly #connect: () => Connection;
  readonly #params: object;
  readonly #listeners: Listeners = { delta: new Set(), status: new Set() };
  #table = new Table([]);
  #subscription?: Subscription;
  #retry?: ReturnType<typeof setTimeout>;
  #retryMs = 0; // none until it has been live

  constructor(connect: () => Connection, params: object) {
    this.#connect = connect;
    this.#params = params;
    this.ready = new Promise((resolve, reject) => {
      const stop = this.on("status", (status) => {
        stop();
        if (status === "live") {
          resolve(this);
        } else {
          reject(this.error ?? new Error("the mirror was closed"));
        }
      });
    });
    this.#subscribe();
  }

  get count(): number {
    return this.#table.count;
  }

  get fields(): readonly Field[] {
    return this.#table.fields;
  }

  get ids(): Ids {
    return this.#table.ids.subarray(0, this.count) as Ids;
  }

  get columns(): Record<string, Column> {
    const columns = byName<Column>();
    for (const { field, width, values } of this.#table.stored) {
      if (Array.isArray(values)) {
        values.length = this.count;
      }
      columns[field.name] = Array.isArray(values) ? values : values.subarray(0, this.count * width);
    }
    return columns;
  }

  get present(): Record<string, Uint8Array | undefined> {
    const present = byName<Uint8Array | undefined>();
    for (const stored of this.#table.stored.filter((stored) => stored.present)) {
      present[stored.field.name] = stored.present?.subarray(0, this.count);
    }
    return present;
  }

  /** -1 if the entity does not match. */
  rowOf(entity: Entity): number {
    return this.#table.rowOf(entity);
  }

  /** One entity's values by field, if it matches. */
  get(entity: Entity): Record<string, unknown> | undefined {
    const row = this.rowOf(entity);
    return row < 0 ? undefined : this.#table.valuesAt(row);
  }

  /** Returns a function that removes the listener. */
  on<Name extends keyof MirrorEvents>(
    name: Name,
    listener: (detail: MirrorEvents[Name]) => void,
  ): () => void {
    this.#listeners[name].add(listener);
    return () => this.#listeners[name].delete(listener);
  }

  close(): void {
    clearTimeout(this.#retry);
    this.#subscription?.cancel();
    this.#setStatus("closed");
  }

  #emit<Name extends keyof MirrorEvents>(name: Name, detail: MirrorEvents[Name]): void {
    for (const listener of [...this.#listeners[name]]) {
      try {
        listener(detail);
      } catch (problem) {
        // It is the program's own fault, and must not pass for the connection's.
        queueMicrotask(() => {
          throw problem;
        });
      }
    }
  }

  #setStatus(status: MirrorStatus, error?: Error): void {
    if (this.status !== "closed" && this.status !== status) {
      this.status = status;
      this.error = error;
      this.#emit("status", status);
    }
  }

  #subscribe(): void {
    const subscription = (this.#subscription = new Subscription(this.#connect()));
    const read = deltaReader();
    const end = this.#lose.bind(this);
    const notify = (notice: Record<string, unknown>): void => {
      const delta = read(notice);
      if (this.status === "closed") {
        subscription.cancel();
      } else if (delta) {
        subscription.taken();
        this.#apply(delta);
      }
    };
    subscription.start("subscribe", this.#params, { notify, end }).catch(end);
  }

  #apply(delta: Delta): void {
    this.#table = delta.reset ? new Table(delta.fields) : this.#table;
    this.#table.apply(delta);
    this.tick = delta.tick;
    this.#retryMs = FIRST_RETRY_MS;
    this.#setStatus("live");
    this.#emit("delta", delta);
  }

  #lose(error: Error): void {
    if (!isConnectionError(error) || this.#retryMs === 0 || this.status === "closed") {
      this.#setStatus("closed", error);
      return;
    }
    this.#retry = setTimeout(this.#subscribe.bind(this), this.#retryMs);
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
    this.#setStatus("connecting", error);
  }
}

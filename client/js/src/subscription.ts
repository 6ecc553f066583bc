// A browser reads its socket whether or not the page keeps up. So subscriptions here have a window:
// the daemon sends a few deltas ahead of those acknowledged, and merges the rest.
import { fromWire } from "./codec.js";
import type { Field } from "./columns.js";
import type { Connection, Notice, Subscriber } from "./connection.js";
import { Feed, type FeedSource } from "./feed.js";
import { type Entity, Ids } from "./ids.js";
import { readSlice, type Slice, type WireSlice } from "./rows.js";

const WINDOW = 16;

/** How a match has changed. Apply `left` first. */
export interface Delta {
  tick: number;
  /** All that matches is in `entered`: this is the first delta, or the fields have changed. */
  reset: boolean;
  fields: readonly Field[];
  left: Ids;
  entered: Slice[];
  /** Each has only the fields that changed. */
  changed: Slice[];
}

export interface EntityEvent {
  event: "spawn" | "add" | "change" | "remove" | "despawn";
  entity: Entity;
  component?: string;
  target?: Entity;
  data?: Record<string, unknown>;
  despawning?: boolean;
}

export interface Events {
  tick: number;
  events: EntityEvent[];
  /** How many events were dropped before these, because the observer had fallen behind. */
  lost?: number;
  /** Before these, the world was replaced as a whole, as by a restore. */
  reset?: boolean;
}

interface WireDelta {
  tick: number | bigint;
  fields?: Field[];
  left: Uint8Array;
  entered: WireSlice[];
  changed: WireSlice[];
  more?: boolean;
}

/** Reads one notification. Gives nothing if the next one completes it. */
export type NoticeReader<Item> = (notice: Notice) => Item | undefined;

export function deltaReader(): NoticeReader<Delta> {
  let fields: Field[] = [];
  let parts: Delta[] = [];
  return (notice) => {
    const wire = notice as unknown as WireDelta;
    fields = wire.fields ?? fields;
    parts.push({
      tick: Number(wire.tick),
      reset: wire.fields !== undefined,
      fields,
      left: Ids.fromBytes(wire.left),
      entered: wire.entered.map((slice) => readSlice(slice, fields)),
      changed: wire.changed.map((slice) => readSlice(slice, fields)),
    });
    if (wire.more) {
      return undefined;
    }
    const whole = parts.length > 1 ? joinParts(parts) : parts[0];
    parts = [];
    return whole;
  };
}

function joinParts(parts: Delta[]): Delta {
  const left = new Ids(parts.reduce((count, part) => count + part.left.length, 0));
  let filled = 0;
  for (const part of parts) {
    left.set(part.left, filled);
    filled += part.left.length;
  }
  const entered = parts.flatMap((part) => part.entered);
  return { ...parts[0], left, entered, changed: parts.flatMap((part) => part.changed) };
}

export const readEvents: NoticeReader<Events> = (notice) => fromWire(notice) as Events;

/** One subscription or observer on one connection. */
export class Subscription implements FeedSource {
  readonly #connection: Connection;
  #id = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  start(method: string, params: object, subscriber: Subscriber): Promise<void> {
    return new Promise((resolve, reject) => {
      // Notifications may follow in the same read, so this cannot wait for a promise.
      const register = (result: unknown): void => {
        this.#id = Number((result as Notice).subscription);
        this.#connection.subscribers.set(this.#id, subscriber);
        resolve();
      };
      this.#connection.send(method, { window: WINDOW, ...params }, { resolve: register, reject });
    });
  }

  taken(): void {
    this.#tell("acknowledge");
  }

  cancel(): void {
    this.#tell("unsubscribe");
    this.#connection.subscribers.delete(this.#id);
  }

  #tell(method: string): void {
    if (this.#connection.subscribers.has(this.#id)) {
      // These fail only if the subscription has ended, which its subscriber is told anyway.
      this.#connection.call(method, { subscription: this.#id }).catch(() => undefined);
    }
  }
}

export async function openFeed<Item>(
  connection: Connection,
  method: string,
  params: object,
  read: NoticeReader<Item>,
): Promise<Feed<Item>> {
  const subscription = new Subscription(connection);
  const feed = new Feed<Item>(subscription);
  await subscription.start(method, params, {
    notify(notice) {
      const item = read(notice);
      if (item !== undefined) {
        feed.push(item);
      }
    },
    end: feed.end.bind(feed),
  });
  return feed;
}

// The world that is being debugged, with what its panels share: the selection, the tick in view and
// the query. Choosing another world makes a new one of these, and new panels.

import { type Signal, signal } from "@preact/signals";
import type { QueryResult } from "ecsd";
import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { call, client } from "../daemon/connection.ts";
import { type Polled, usePoll } from "../daemon/poll.ts";
import type { Entity, Result, WorldDescription } from "../daemon/results.ts";
import { stored } from "../stored.ts";
import { Schema, largestFirst } from "./schema.ts";

/** How often panels read a world that stands still, in case a client writes to it. */
const STILL_PERIOD_MS = 500;
const NAMES_PERIOD_MS = 1000;
const MOST_NAMES = 5000;
const DEFAULT_HZ = 60;

export type Names = ReadonlyMap<Entity, string | undefined>;

/** As `restore` takes it. */
export type RestorePoint = { tick: number } | { name: string };

export type PanelName =
  | "Query"
  | "Plots"
  | "Tables"
  | "Systems"
  | "Staged"
  | "Trace"
  | "History"
  | "Breakpoints"
  | "Clients";

export const panel = stored<PanelName>("panel", "Query", sessionStorage);

export class World {
  readonly name: string;
  /** Always of the present. */
  readonly description: Signal<WorldDescription>;
  readonly isTicking = signal(false);
  /** The past tick that the panels show, or undefined for the present. */
  readonly at = signal<number | undefined>(undefined);
  readonly selected = signal<Entity | undefined>(undefined);
  /** What the user is being asked to confirm a restore of. */
  readonly restoring = signal<RestorePoint | undefined>(undefined);
  readonly match: Signal<string>;
  /** The rate at which Run starts the world. */
  readonly hz = signal(DEFAULT_HZ);

  readonly #schema: Signal<Schema>;

  constructor(description: WorldDescription) {
    this.name = description.world;
    this.description = signal(description);
    this.#schema = signal(new Schema(description.components));
    const largest = largestFirst(description.tables).at(0);
    this.match = this.setting("match", largest?.components.join(", ") ?? "");
  }

  /** The same object for as long as the components stay the same. */
  get schema(): Schema {
    return this.#schema.value;
  }

  get isPast(): boolean {
    return this.at.value !== undefined;
  }

  /** The first tick that can be shown. */
  get oldestTick(): number {
    const { oldest_tick, tick } = this.description.value;
    return oldest_tick ?? tick;
  }

  /** A single step is as long as a tick of a run. */
  get dt(): number {
    return 1 / this.hz.value;
  }

  /** The time between reads, for a panel that wants `whileTickingMs`. */
  periodMs(whileTickingMs: number): number {
    const isMoving = this.isTicking.value && !this.isPast;
    return isMoving ? whileTickingMs : Math.max(whileTickingMs, STILL_PERIOD_MS);
  }

  /** A preference that this browser keeps for worlds of this name. */
  setting<T>(key: string, initial: T): Signal<T> {
    return stored(`${key} ${this.name}`, initial);
  }

  call<Method extends string>(method: Method, params: object = {}): Promise<Result<Method>> {
    return call(method, { world: this.name, ...params });
  }

  /** Like `call`, at the tick in view. */
  read<Method extends string>(method: Method, params: object = {}): Promise<Result<Method>> {
    return this.call(method, { ...params, at: this.at.peek() });
  }

  readColumns(query: object): Promise<QueryResult> {
    return client()
      .world(this.name)
      .query({ match: {}, ...query, at: this.at.peek() });
  }

  /** Passes over the entities that do not live. */
  async readNames(wanted: Entity[]): Promise<Names> {
    const entities = [...new Set(wanted)].slice(0, MOST_NAMES);
    if (entities.length === 0) return new Map();
    const { rows } = await this.read("outline", { entities, limit: entities.length });
    return new Map(rows.map((row) => [row.entity, row.name]));
  }

  follow(description: WorldDescription): void {
    this.isTicking.value = description.hz > 0 || description.tick !== this.description.peek().tick;
    this.description.value = description;
    const schema = new Schema(description.components);
    if (!schema.equals(this.#schema.peek())) this.#schema.value = schema;
    if (description.hz > 0) this.hz.value = description.hz;
    const at = this.at.peek();
    if (at !== undefined) this.#show(at);
  }

  /** Shows a past tick. It pauses the world, whose history would otherwise slide away. */
  async scrubTo(tick: number): Promise<void> {
    this.#show(tick);
    if (this.isPast && this.description.peek().hz > 0) await this.call("pause");
  }

  #show(tick: number): void {
    const kept = Math.max(tick, this.oldestTick);
    this.at.value = kept < this.description.peek().tick ? kept : undefined;
  }

  /** Adds a breakpoint under the first name like "break1" that is free. */
  async addBreakpoint(match: string): Promise<void> {
    const taken = new Set((await this.call("list_breakpoints")).map(({ name }) => name));
    let number = 1;
    while (taken.has(`break${number}`)) number++;
    await this.call("add_breakpoint", { name: `break${number}`, match });
  }

  select(entity: Entity | undefined): void {
    this.selected.value = entity;
  }

  query(match: string): void {
    this.match.value = match;
    panel.value = "Query";
  }
}

export const WorldContext = createContext<World | undefined>(undefined);

export function useWorld(): World {
  const world = useContext(WorldContext);
  if (world === undefined) throw new Error("this component belongs inside a Workspace");
  return world;
}

/** Polls the world: every `periodMs` while it ticks, and at once when another tick comes in view. */
export function useRead<T>(
  read: (world: World) => Promise<T>,
  inputs: unknown[],
  periodMs: number,
): Polled<T> {
  const world = useWorld();
  return usePoll(() => read(world), [...inputs, world.at.value], world.periodMs(periodMs));
}

export function useSetting<T>(key: string, initial: T): Signal<T> {
  const world = useWorld();
  return useState(() => world.setting(key, initial))[0];
}

export function useNames(entities: Entity[]): Names {
  const read = (world: World): Promise<Names> => world.readNames(entities);
  return useRead(read, [entities.join()], NAMES_PERIOD_MS).value ?? new Map();
}

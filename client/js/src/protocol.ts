// The shapes of parameters and results, under the protocol's own names.
import type { Component, ComponentDefinition } from "./component.js";
import type { Entity, Ids } from "./ids.js";
import type { EntityEvent } from "./subscription.js";

export type Params = Readonly<Record<string, unknown>>;

/** An id, or an entity's name. */
export type EntityRef = Entity | string;
export type ComponentRef = Component | string;

/** A component, or a pair `[relation, target]`, either half of which may be `"*"`. */
export type Term = ComponentRef | readonly [ComponentRef, EntityRef];

export interface MatchTerms {
  with?: readonly Term[];
  without?: readonly Term[];
  optional?: readonly Term[];
  any?: readonly (readonly Term[])[];
  where?: string;
  params?: Params;
  added?: readonly ComponentRef[];
  changed?: readonly ComponentRef[];
  removed?: readonly ComponentRef[];
  since?: number;
  near?: { field: string; center: readonly number[]; radius: number };
  within?: { field: string; min: readonly number[]; max: readonly number[] };
}

/** As text: `Position, !Frozen where hp < 10`. */
export type Match = MatchTerms | string;

/** Ids, a match, or ids that a match filters. */
export type Selection =
  | { entity: EntityRef; match?: Match }
  | { entities: Ids | readonly EntityRef[]; match?: Match }
  | { match: Match };

export interface Values {
  data?: Params;
  columns?: Params;
}

export interface Spawn extends Values {
  components?: readonly Term[];
  name?: string;
  prefab?: EntityRef;
}

export type Query = Selection & {
  fields?: readonly string[];
  ids?: boolean;
  order_by?: string;
  descending?: boolean;
  offset?: number;
  limit?: number;
  at?: number;
};

export type Subscribe = Selection & {
  fields?: readonly string[];
  /** The fewest ticks between two deltas. */
  every?: number;
  /** The fewest milliseconds between two deltas. */
  interval_ms?: number;
  /** Show writes as they happen, and not only at the next tick. */
  immediate?: boolean;
  /** How many deltas may be on their way or waiting before the daemon merges them. */
  window?: number;
};

export interface Observe {
  events?: readonly EntityEvent["event"][];
  components?: readonly ComponentRef[];
}

export interface WorldOptions {
  components?: readonly (Component | ComponentDefinition)[];
  lifetime?: "durable" | "memory" | "connection";
  exist_ok?: boolean;
  id_range?: readonly [number, number];
  history?: number;
  seed?: number;
  sync?: "always" | "tick";
}

export interface WorldSummary {
  world: string;
  lifetime: string;
  tick: number;
  epoch: number;
  entities: number;
  staged: number;
}

export interface WorldDescription extends WorldSummary {
  components: ComponentDefinition[];
  tables: { components: string[]; count: number }[];
}

export interface EntityData {
  entity: Entity;
  name?: string;
  components: (string | [string, Entity])[];
  data: Record<string, unknown>;
}

export interface Count {
  count: number;
}

export interface Tick {
  tick: number;
  epoch: number;
  applied: number;
  skipped: number;
}

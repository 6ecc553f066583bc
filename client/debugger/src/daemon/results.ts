// What the daemon's methods return, as far as the debugger reads it. docs/methods.md has the rest.

import type { Entity } from "ecsd";

export type { Entity };
/** A component's name, an entity that is used as a tag, or a pair. */
export type Term = string | Entity | [relation: string, target: Entity | "*"];
export type Values = Record<string, unknown>;
export type Author = { client: number; name: string | null } | { system: string } | null;

export interface Field {
  name: string;
  dtype: string;
  shape: number[];
  default?: unknown;
}

export interface Component {
  name: string;
  fields: Field[];
  relation?: object;
}

export interface Table {
  components: string[];
  count: number;
  chunks: number;
  bytes: number;
}

export interface WorldSummary {
  world: string;
  tick: number;
  entities: number;
  staged: number;
  hz: number;
  last_tick_ns: number;
  stopped_by: string | null;
}

export interface WorldDescription extends Omit<WorldSummary, "last_tick_ns"> {
  components: Component[];
  tables: Table[];
  history: number;
  oldest_tick: number | null;
  checkpoints: { name: string; tick: number }[];
}

export interface OutlineRow {
  entity: Entity;
  name?: string;
  components: string[];
  children: number;
}

export interface EntityData {
  name?: string;
  components: Term[];
  data: Values;
  pairs?: { relation: string; target: Entity; data: Values }[];
}

export interface Row {
  entity: Entity;
  data: Values;
}

export interface Match {
  with?: Term[];
  without?: Term[];
  optional?: Term[];
  any?: Term[][];
  added?: string[];
  changed?: string[];
  removed?: string[];
  near?: { field: string; center: number[]; radius: number };
  within?: { field: string; min: number[]; max: number[] };
  where?: string;
}

export interface System {
  name: string;
  match: Match;
  code: string;
  params: Values;
  every: number;
  cascade?: string | null;
  enabled: boolean;
  reads: string[];
  writes: string[];
  runs: number;
  last_count: number;
  last_ns: number;
  total_ns: number;
  last_refusal?: string;
}

export interface StagedCommand {
  index: number;
  op: "spawn" | "despawn" | "clear" | "add" | "remove";
  count: number;
  entities: Entity[];
  components?: Term[];
  component?: string;
  target?: Entity;
  data?: Values;
  by: Author;
}

export interface JournalEntry {
  event: "spawn" | "add" | "change" | "remove" | "clear" | "despawn";
  component?: string;
  target?: Entity;
  by: Author;
  tick: number;
  first_tick: number;
  times: number;
}

export interface Breakpoint {
  name: string;
  match: Match | string;
  hits: number;
  last_hit: { tick: number; count: number; entities: Entity[] } | null;
  error: string | null;
}

export interface ClientInfo {
  id: number;
  name: string | null;
  transport: string;
  address: string;
  age_ms: number;
  commands: number;
  last_method: string | null;
  world: string | null;
  unsent_bytes: number;
  is_self: boolean;
}

/** `entities[i]` leaves row `from_rows[i]` of one table and takes row `to_rows[i]` of another. */
export interface TraceStep {
  kind:
    | "command"
    | "spawn"
    | "move"
    | "hand_over"
    | "despawn"
    | "swap"
    | "table_made"
    | "table_emptied"
    | "cascade"
    | "attach"
    | "detach"
    | "write";
  by: Author;
  count: number;
  entities: Entity[];
  from?: number;
  from_rows?: number[];
  to?: number;
  to_rows?: number[];
  component?: string;
  target?: Entity;
  op?: StagedCommand["op"];
}

export interface Trace {
  tick: number;
  omitted: number;
  tables: { components: string[]; count: number; entities: Entity[] }[];
  steps: TraceStep[];
}

export interface Diff {
  from: number;
  to: number;
  spawned: Uint8Array;
  despawned: Uint8Array;
  added: Record<string, Uint8Array>;
  removed: Record<string, Uint8Array>;
  changed: Record<string, Uint8Array>;
}

export interface Results {
  count: number;
  describe_world: WorldDescription;
  diff: Diff;
  get_data: EntityData;
  get_globals: Values;
  journal: { on: boolean; complete_since?: number; entries: JournalEntry[] };
  list_breakpoints: Breakpoint[];
  list_clients: ClientInfo[];
  list_staged: { total: number; commands: StagedCommand[] };
  list_systems: System[];
  list_worlds: WorldSummary[];
  outline: { total: number; rows: OutlineRow[] };
  /** In the format "rows". */
  query: { tick: number; fields: Field[]; rows: Row[] };
  reduce: Values;
  spawn: { entity: Entity };
  trace: Trace | null;
}

export type Result<Method> = Method extends keyof Results ? Results[Method] : unknown;

// Replays a trace on a model of its tables. A trace names only a sample of the rows, so the model
// knows how many rows each table has, and who is in some of them.

import type { Entity, Trace, TraceStep } from "../../daemon/results.ts";

/** How many rows to show of each table's start, and of those that a step touches. */
const SHOWN_ROWS = 4;

export interface RowState {
  row: number;
  /** Null where a row has been left, and undefined if the trace does not say. */
  entity: Entity | null | undefined;
  hasArrived: boolean;
  /** Who left it in this step. */
  leaver: Entity | undefined;
}

export interface TableState {
  components: string[];
  count: number;
  exists: boolean;
  isTouched: boolean;
  rows: RowState[];
}

interface Model {
  count: number;
  exists: boolean;
  occupants: Map<number, Entity | null>;
}

function occupy(table: Model, rows: number[], entities: Entity[]): void {
  rows.forEach((row, i) => table.occupants.set(row, entities.at(i) ?? null));
}

function apply(tables: Model[], step: TraceStep): void {
  if (step.from !== undefined) {
    const from = tables[step.from];
    from.exists = step.kind !== "table_emptied";
    if (step.from_rows) {
      // Rows beyond the sample moved too, and any of them could be one that the model knows.
      if (step.count > step.entities.length) from.occupants.clear();
      from.count -= step.count;
      occupy(from, step.from_rows, []);
    }
  }
  if (step.to !== undefined) {
    const to = tables[step.to];
    to.exists = true;
    if (step.to_rows) {
      to.count += step.count;
      occupy(to, step.to_rows, step.entities);
    }
  }
}

function rowsTouched(step: TraceStep | undefined, table: number, end: "from" | "to"): number[] {
  return (step?.[end] === table ? step[`${end}_rows`] : undefined) ?? [];
}

/** The tables after the first `done` steps. */
export function replay(trace: Trace, done: number): TableState[] {
  const models = trace.tables.map(({ count, entities }) => ({
    count,
    exists: count > 0,
    occupants: new Map<number, Entity | null>(entities.entries()),
  }));
  const past = trace.steps.slice(0, done);
  for (const step of past) apply(models, step);
  const [last, next] = [past.at(-1), trace.steps.at(done)];

  return models.map((model, table) => {
    const left = rowsTouched(last, table, "from");
    const taken = rowsTouched(last, table, "to");
    const leaving = rowsTouched(next, table, "from");
    occupy(model, leaving, next?.entities ?? []);
    const firstRows = Array.from({ length: Math.min(model.count, SHOWN_ROWS) }, (_, row) => row);
    const shown = [firstRows, left, taken, leaving].flatMap((rows) => rows.slice(0, SHOWN_ROWS));
    return {
      components: trace.tables[table].components,
      count: model.count,
      exists: model.exists,
      isTouched: last?.from === table || last?.to === table,
      rows: [...new Set(shown)]
        .sort((a, b) => a - b)
        .map((row) => ({
          row,
          entity: model.occupants.get(row),
          hasArrived: taken.includes(row),
          leaver: left.includes(row) ? last?.entities[left.indexOf(row)] : undefined,
        })),
    };
  });
}

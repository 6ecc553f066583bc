import { type Column, type Field, fillColumn, newColumn, type WireColumn } from "./columns.js";
import { Ids } from "./ids.js";

/** Aligned rows. A slice lacks the columns of `optional` components that its entities lack. */
export interface Slice {
  readonly count: number;
  /** Empty if the request said `ids: false`. */
  readonly ids: Ids;
  readonly columns: Readonly<Record<string, Column>>;
}

/** Slices joined into one. Where an entity lacks a column, it has zeros or `undefined`. */
export interface Rows extends Slice {
  readonly fields: readonly Field[];
  /** Only for columns that some rows lack: 1 for each row that has it. */
  readonly present: Readonly<Record<string, Uint8Array | undefined>>;
}

export interface WireSlice {
  count: number;
  ids?: Uint8Array;
  columns: Record<string, WireColumn>;
}

/** A record in which any name, even `constructor`, is only a key. */
export function byName<Value>(): Record<string, Value> {
  return Object.create(null) as Record<string, Value>;
}

/** Joins slices as they arrive, so that each byte is copied once. */
export class RowsBuilder implements Rows {
  ids = new Ids(0);
  readonly columns = byName<Column>();
  readonly present = byName<Uint8Array | undefined>();
  #filled = 0;

  constructor(
    readonly fields: readonly Field[],
    readonly count: number,
  ) {
    for (const field of fields) {
      this.columns[field.name] = newColumn(field, count);
    }
  }

  add(slice: WireSlice): this {
    const row = this.#filled;
    this.#filled += slice.count;
    if (slice.ids) {
      this.ids = row === 0 ? new Ids(this.count) : this.ids;
      this.ids.setBytes(slice.ids, row);
    }
    for (const field of this.fields) {
      if (Object.hasOwn(slice.columns, field.name)) {
        fillColumn(this.columns[field.name], field, row, slice.columns[field.name]);
      } else {
        const present = (this.present[field.name] ??= new Uint8Array(this.count).fill(1));
        present.fill(0, row, this.#filled);
      }
    }
    return this;
  }
}

export function readSlice(slice: WireSlice, fields: readonly Field[]): Slice {
  const own = fields.filter((field) => Object.hasOwn(slice.columns, field.name));
  const { count, ids, columns } = new RowsBuilder(own, slice.count).add(slice);
  return { count, ids, columns };
}

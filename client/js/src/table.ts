import { type Column, type Field, newColumn, valueAt, widthOf } from "./columns.js";
import { type Entity, Ids, slotOf } from "./ids.js";
import { byName, type Slice } from "./rows.js";
import type { Delta } from "./subscription.js";

const PAGE_BITS = 12;
const PAGE_MASK = (1 << PAGE_BITS) - 1;

/** What all columns have in common. */
type Elements = Record<number, unknown>;

interface Stored {
  readonly field: Field;
  readonly width: number;
  values: Column;
  /** Made when the first row that lacks the column enters. */
  present?: Uint8Array;
}

function copyRows(to: Column, index: number, from: Column): void {
  if (Array.isArray(to)) {
    for (let i = 0; i < from.length; i++) {
      to[index + i] = from[i];
    }
  } else {
    (to as Uint8Array).set(from as Uint8Array, index);
  }
}

function grown<Kind extends Column>(old: Kind, fresh: Kind): Kind {
  copyRows(fresh, 0, old);
  return fresh;
}

/** Packed rows that deltas keep current. The last row fills the hole of one that leaves. */
export class Table {
  count = 0;
  ids = new Ids(0);
  readonly stored: readonly Stored[];
  readonly #rowsBySlot: (Uint32Array | undefined)[] = []; // in pages, since slots may start high

  constructor(readonly fields: readonly Field[]) {
    this.stored = fields.map((field) => ({
      field,
      width: widthOf(field),
      values: newColumn(field, 0),
    }));
  }

  /** -1 if the entity is not here. */
  rowOf(entity: Entity): number {
    const slot = slotOf(entity);
    const row = this.#rowsBySlot[slot >>> PAGE_BITS]?.[slot & PAGE_MASK] ?? 0;
    return row < this.count && this.ids[row] === entity ? row : -1;
  }

  valuesAt(row: number): Record<string, unknown> {
    const data = byName<unknown>();
    for (const { field, values, present } of this.stored) {
      if (present?.[row] !== 0) {
        data[field.name] = valueAt(values, field, row);
      }
    }
    return data;
  }

  apply({ reset, left, entered, changed }: Delta): void {
    for (const entity of reset ? [] : left) {
      this.#remove(this.rowOf(entity));
    }
    this.#reserve(entered.reduce((count, slice) => count + slice.count, this.count));
    for (const slice of entered) {
      this.#append(slice);
    }
    for (const slice of changed) {
      this.#overwrite(slice);
    }
  }

  #place(entity: Entity, row: number): void {
    const slot = slotOf(entity);
    const page = (this.#rowsBySlot[slot >>> PAGE_BITS] ??= new Uint32Array(PAGE_MASK + 1));
    page[slot & PAGE_MASK] = row;
    this.ids[row] = entity;
  }

  #remove(row: number): void {
    const last = --this.count;
    this.#place(this.ids[last], row);
    for (const { values, width, present } of this.stored) {
      values.copyWithin(row * width, last * width, (last + 1) * width);
      present?.copyWithin(row, last, last + 1);
    }
  }

  #reserve(rows: number): void {
    if (rows > this.ids.length) {
      const capacity = Math.max(rows, 2 * this.ids.length);
      this.ids = grown(this.ids, new Ids(capacity));
      for (const stored of this.stored) {
        stored.values = grown(stored.values, newColumn(stored.field, capacity));
        stored.present &&= grown(stored.present, new Uint8Array(capacity));
      }
    }
  }

  #append({ count, ids, columns }: Slice): void {
    const first = this.count;
    this.count += count;
    for (let i = 0; i < count; i++) {
      this.#place(ids[i], first + i);
    }
    for (const stored of this.stored) {
      const has = stored.field.name in columns;
      const values = has ? columns[stored.field.name] : newColumn(stored.field, count);
      copyRows(stored.values, first * stored.width, values);
      if (!has) {
        stored.present ??= new Uint8Array(this.ids.length).fill(1);
      }
      stored.present?.fill(Number(has), first, this.count);
    }
  }

  #overwrite({ count, ids, columns }: Slice): void {
    const rows = new Uint32Array(count);
    for (let i = 0; i < count; i++) {
      rows[i] = this.rowOf(ids[i]);
    }
    for (const { field, width, values } of this.stored) {
      const to: Elements = values;
      const from = columns[field.name] as Elements | undefined;
      for (let i = 0; from && i < count; i++) {
        for (let element = 0; element < width; element++) {
          to[rows[i] * width + element] = from[i * width + element];
        }
      }
    }
  }
}

// A column has one value for each entity: a flat typed array in C order, or a list for `str` and
// `object`.
import { fromWire } from "./codec.js";
import { Ids } from "./ids.js";

export interface ColumnTypes {
  bool: Uint8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  float32: Float32Array;
  float64: Float64Array;
  entity: Ids;
  str: string[];
  object: unknown[];
}

export type Dtype = keyof ColumnTypes;
export type Column = ColumnTypes[Dtype];
export type WireColumn = Uint8Array | unknown[];

export interface Field {
  name: string;
  dtype: Dtype;
  shape: number[];
}

export const COLUMN_CLASSES: Record<Dtype, new (length: number) => Column> = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
  entity: Ids,
  str: Array,
  object: Array,
};

/** How many elements one entity's value has. */
export function widthOf(field: Pick<Field, "shape">): number {
  return field.shape.reduce((elements, size) => elements * size, 1);
}

export function newColumn(field: Field, rows: number): Column {
  return new COLUMN_CLASSES[field.dtype](rows * widthOf(field));
}

/** Copies a column that has just arrived, and may be unaligned, to the rows from `row` on. */
export function fillColumn(column: Column, field: Field, row: number, wire: WireColumn): void {
  const index = row * widthOf(field);
  if (Array.isArray(column)) {
    wire.forEach((value, i) => (column[index + i] = fromWire(value)));
  } else if (column instanceof Ids) {
    column.setBytes(wire as Uint8Array, index);
  } else {
    new Uint8Array(column.buffer).set(wire as Uint8Array, index * column.BYTES_PER_ELEMENT);
  }
}

/** One entity's value: a scalar, or nested lists. */
export function valueAt(column: Column, field: Field, row: number): unknown {
  let index = row * widthOf(field);
  const read = (axis: number): unknown => {
    if (axis < field.shape.length) {
      return Array.from({ length: field.shape[axis] }, () => read(axis + 1));
    }
    return field.dtype === "bool" ? column[index++] !== 0 : column[index++];
  };
  return read(0);
}

import type { Component, Field, Table } from "../daemon/results.ts";
import { toJson } from "./values.ts";

const BUILT_IN: Component[] = [
  { name: "ChildOf", fields: [], relation: {} },
  { name: "Disabled", fields: [] },
  { name: "Prefab", fields: [] },
];

const KEYWORD = /^(and|or|not|if|else|let)$/;

export const AXIS_NAMES = ["x", "y", "z", "w"];

export interface QualifiedField extends Field {
  component: string;
  /** `Component.field`, which is never ambiguous. */
  path: string;
  /** The same, as a program must write it. */
  code: string;
}

export class Schema {
  readonly components: Component[];
  /** The fields that are columns of tables, which those of relations are not. */
  readonly fields: QualifiedField[];
  readonly #fingerprint: string;

  constructor(registered: Component[]) {
    this.components = [...registered, ...BUILT_IN];
    this.fields = registered.filter(({ relation }) => !relation).flatMap(qualifiedFields);
    this.#fingerprint = toJson(registered);
  }

  equals(other: Schema): boolean {
    return this.#fingerprint === other.#fingerprint;
  }

  find(name: string): Component | undefined {
    return this.components.find((component) => component.name === name);
  }
}

export function qualifiedFields({ name, fields }: Component): QualifiedField[] {
  return fields.map((field) => {
    const path = `${name}.${field.name}`;
    return { ...field, component: name, path, code: pathAsCode(path) };
  });
}

/** Quotes the names that a program would read as something else. */
export function pathAsCode(path: string): string {
  const isPlain = (name: string): boolean => /^[a-z_]\w*$/i.test(name) && !KEYWORD.test(name);
  return path.replace(/[^.]+/g, (name) => (isPlain(name) ? name : `\`${name}\``));
}

export function isNumeric({ dtype }: Field): boolean {
  return /^(u?int|float)/.test(dtype);
}

export function elementCount({ shape }: Field): number {
  return shape.reduce((product, extent) => product * extent, 1);
}

/** Such as `float32[3]`. */
export function typeName({ dtype, shape }: Field): string {
  return shape.length > 0 ? `${dtype}[${shape.join(", ")}]` : dtype;
}

export function largestFirst(tables: Table[]): Table[] {
  return [...tables].sort((a, b) => b.count - a.count);
}

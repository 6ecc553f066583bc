import { COLUMN_CLASSES, type ColumnTypes, type Dtype } from "./columns.js";
import { EcsdError } from "./error.js";
import { Ids } from "./ids.js";
import type { Slice } from "./rows.js";

export interface FieldSpec {
  readonly dtype: Dtype;
  readonly shape?: readonly number[];
  /** A field with none is required. */
  readonly default?: unknown;
  readonly meta?: Readonly<Record<string, unknown>>;
}

export type FieldSpecs = Readonly<Record<string, FieldSpec>>;

export interface ComponentOptions {
  storage?: "table" | "flag";
  track?: boolean;
  relation?: { exclusive?: boolean; acyclic?: boolean; on_target_despawn?: "remove" | "despawn" };
}

/** A component as the protocol writes it. */
export interface ComponentDefinition extends ComponentOptions {
  name: string;
  fields?: (FieldSpec & { name: string })[];
}

interface Scalars {
  bool: boolean;
  int64: bigint;
  uint64: bigint;
  str: string;
  object: unknown;
}

type Scalar<Spec extends FieldSpec> = Spec["dtype"] extends keyof Scalars
  ? Scalars[Spec["dtype"]]
  : number;
type Nested<Element, Shape> = Shape extends readonly [unknown, ...infer Rest]
  ? Nested<Element, Rest>[]
  : Element;

/** One entity's value of a field. */
export type Value<Spec extends FieldSpec> = Nested<Scalar<Spec>, Spec["shape"]>;
export type ColumnOf<Spec extends FieldSpec> = ColumnTypes[Spec["dtype"]];

/** A scalar is broadcast to the field's shape. */
type Data<Specs extends FieldSpecs> = {
  [Name in keyof Specs]?: Value<Specs[Name]> | Scalar<Specs[Name]>;
};
type Columns<Specs extends FieldSpecs> = {
  [Name in keyof Specs]?: ColumnOf<Specs[Name]> | readonly Value<Specs[Name]>[];
};

function toBigInts(value: unknown): unknown {
  return Array.isArray(value) ? value.map(toBigInts) : BigInt(value as number);
}

/** A typed definition. It stands for its name wherever a request takes one. */
export class Component<Specs extends FieldSpecs = FieldSpecs> {
  constructor(
    readonly name: string,
    readonly fields: Specs,
    readonly options: ComponentOptions = {},
  ) {}

  get definition(): ComponentDefinition {
    const fields = Object.entries(this.fields).map(([name, spec]) => ({ name, ...spec }));
    return { name: this.name, ...(fields.length > 0 && { fields }), ...this.options };
  }

  /** For a request's `data`: the same values for every entity. */
  data(values: Data<Specs>): Record<string, unknown> {
    return this.#qualify(values);
  }

  /** For a request's `columns`: a value for each entity. */
  columns(values: Columns<Specs>): Record<string, unknown> {
    return this.#qualify(values);
  }

  /** One of this component's columns, from a result, a slice or a mirror. */
  column<Name extends keyof Specs & string>(rows: Slice, name: Name): ColumnOf<Specs[Name]> {
    return this.#find(rows.columns, name) as ColumnOf<Specs[Name]>;
  }

  /** One of this component's values, from an entity's or an event's `data`. */
  value<Name extends keyof Specs & string>(data: object, name: Name): Value<Specs[Name]> {
    const value = this.#find(data, name);
    const isWide = this.fields[name].dtype.endsWith("int64");
    return (isWide ? toBigInts(value) : value) as Value<Specs[Name]>;
  }

  toJSON(): string {
    return this.name;
  }

  toString(): string {
    return this.name;
  }

  #find(values: object, name: string): unknown {
    const key = [`${this.name}.${name}`, name].find((key) => Object.hasOwn(values, key));
    if (key === undefined) {
      throw new EcsdError("missing_field", `${this.name}.${name} is not among these fields`);
    }
    return (values as Record<string, unknown>)[key];
  }

  #qualify(values: object): Record<string, unknown> {
    const qualified: Record<string, unknown> = {};
    for (const [name, value] of Object.entries(values) as [string, unknown][]) {
      const dtype = (this.fields[name] as FieldSpec | undefined)?.dtype ?? "object";
      const expected = COLUMN_CLASSES[dtype];
      // The daemon sees only bytes, and would take an Int32Array's for floats.
      const isWrong = !(value instanceof expected) || (value instanceof Ids && dtype !== "entity");
      if (ArrayBuffer.isView(value) && dtype !== "object" && isWrong) {
        const given = (value as object).constructor.name;
        throw new TypeError(`${this.name}.${name} takes ${expected.name}, got ${given}`);
      }
      qualified[`${this.name}.${name}`] = value;
    }
    return qualified;
  }
}

/** Defines a component. With no fields it is a tag. */
export function component<const Specs extends FieldSpecs = Record<never, FieldSpec>>(
  name: string,
  fields?: Specs,
  options?: ComponentOptions,
): Component<Specs> {
  return new Component(name, fields ?? ({} as Specs), options);
}

export function definitionsOf(
  components: readonly (Component | ComponentDefinition)[],
): ComponentDefinition[] {
  return components.map((each) => (each instanceof Component ? each.definition : each));
}

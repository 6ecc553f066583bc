// Colouring takes one number for each point from the daemon, and maps it to a colour here.

import type { Table } from "../../daemon/results.ts";
import { NEUTRAL, RAMP, categoryColor } from "../../ui/colors.ts";
import { extent } from "../../ui/scale.ts";
import { type QualifiedField, pathAsCode } from "../../world/schema.ts";

/** How many components can tell tables apart: a bit for each must fit in an exact float. */
const MOST_BITS = 48;

export type Legend =
  | { kind: "tables"; entries: { label: string; color: string }[] }
  | { kind: "ramp"; min: number; max: number };

export interface Coloring {
  expression: string;
  /** The components that the expression needs an entity to have. */
  needs: string[];
  palette: (values: number[]) => { colorOf: (value: number) => string; legend: Legend };
}

/** Gives each table its colour when it is first seen, so that none changes as others come and go. */
export class TableColors {
  readonly #colors = new Map<string, string>();

  of({ components }: Table): string {
    const color = this.#colors.get(components.join()) ?? categoryColor(this.#colors.size);
    this.#colors.set(components.join(), color);
    return color;
  }
}

/** An entity's table is known by which of the components that differ between them it has. */
export function colorByTable(tables: Table[], colors: TableColors): Coloring {
  const telling = [...new Set(tables.flatMap(({ components }) => components))]
    .filter((name) => tables.some(({ components }) => !components.includes(name)))
    .slice(0, MOST_BITS);
  const entries = tables.map((table) => ({
    bits: telling.reduce((sum, name, i) => sum + (table.components.includes(name) ? 2 ** i : 0), 0),
    label: table.components.join(", "),
    color: colors.of(table),
  }));
  const byBits = new Map(entries.map(({ bits, color }) => [bits, color]));
  const terms = telling.map((name, i) => `float64(has(${pathAsCode(name)})) * ${2 ** i}`);
  return {
    expression: terms.join(" + ") || "0",
    needs: [],
    palette: () => ({
      colorOf: (bits) => byBits.get(bits) ?? NEUTRAL,
      legend: { kind: "tables", entries },
    }),
  };
}

/** A vector colours by its length. */
export function colorByField({ component, code, shape }: QualifiedField): Coloring {
  return {
    expression: shape.length > 0 ? `norm(float64(${code}))` : code,
    needs: [component],
    palette: (values) => {
      const [min, max] = extent(values);
      const perUnit = max > min ? (RAMP.length - 1) / (max - min) : 0;
      return {
        colorOf: (value) => RAMP[Math.round((value - min) * perUnit)] ?? NEUTRAL,
        legend: { kind: "ramp", min, max },
      };
    },
  };
}

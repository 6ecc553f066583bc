// Quantities, ids and terms, as a person reads them.

import type { Author, Entity, Term } from "../daemon/results.ts";

const SLOTS = 2 ** 32;

const WHOLE = new Intl.NumberFormat("en");
const SIGNIFICANT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function formatCount(count: number): string {
  return WHOLE.format(count);
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function entityCount(count: number): string {
  return plural(count, "entity", "entities");
}

/** For axes and legends. */
export function formatNumber(value: number): string {
  const size = Math.abs(value);
  return size >= 1e9 || (size > 0 && size < 1e-4)
    ? value.toExponential(2)
    : String(Number(value.toPrecision(size >= 1e5 ? 9 : 5)));
}

type Unit = [name: string, size: number];

function inUnits(amount: number, units: [Unit, ...Unit[]]): string {
  const [name, size] = units.findLast(([, least]) => amount >= least) ?? units[0];
  return `${SIGNIFICANT.format(amount / size)} ${name}`;
}

export function formatBytes(bytes: number): string {
  return inUnits(bytes, [
    ["B", 1],
    ["KiB", 2 ** 10],
    ["MiB", 2 ** 20],
    ["GiB", 2 ** 30],
  ]);
}

export function formatDuration(ns: number): string {
  return inUnits(ns, [
    ["ns", 1],
    ["µs", 1e3],
    ["ms", 1e6],
    ["s", 1e9],
    ["min", 60e9],
    ["h", 3600e9],
  ]);
}

/** `#7` for the first entity in slot 7, and `#7v2` once the slot has been reused twice. */
export function formatEntity(entity: Entity): string {
  const generation = Math.floor(entity / SLOTS);
  return `#${entity % SLOTS}${generation > 0 ? `v${generation}` : ""}`;
}

/** Reads an id, whole or as `formatEntity` writes it. */
export function parseEntity(text: string): Entity | undefined {
  const parts = /^#?(\d{1,15})(?:v(\d{1,6}))?$/i.exec(text.trim());
  return parts ? Number(parts[1]) + Number(parts.at(2) ?? 0) * SLOTS : undefined;
}

/** In the syntax of a match. */
export function formatTerm(term: Term, nameOf: (entity: Entity) => string = String): string {
  if (Array.isArray(term)) return `(${term.map((half) => formatTerm(half, nameOf)).join(", ")})`;
  return typeof term === "number" ? nameOf(term) : term;
}

/** The term that a command, event or step is about. */
export function termOf({ component, target }: { component?: string; target?: Entity }): Term {
  if (component === "TaggedWith" && target !== undefined) return target;
  return target === undefined ? (component ?? "") : [component ?? "*", target];
}

export function formatAuthor(author: Author): string {
  if (author === null) return "unknown";
  if ("system" in author) return `system ${author.system}`;
  return author.name === null ? `client ${author.client}` : `${author.name} (${author.client})`;
}

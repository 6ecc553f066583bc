// Writing the text form of a match. Only the daemon parses it.

import type { EcsdError } from "ecsd";
import type { Match, Table } from "../daemon/results.ts";
import { formatTerm } from "./format.ts";

export function formatMatch(match: Match | string): string {
  if (typeof match === "string") return match;
  const changes = (["added", "changed", "removed"] as const).flatMap((kind) =>
    (match[kind] ?? []).map((component) => `${kind}(${component})`),
  );
  const { near, within } = match;
  const clauses = [
    ...(match.with ?? []).map((term) => formatTerm(term)),
    ...(match.without ?? []).map((term) => `!${formatTerm(term)}`),
    ...(match.optional ?? []).map((term) => `?${formatTerm(term)}`),
    ...(match.any ?? []).map((terms) => terms.map((term) => formatTerm(term)).join(" | ")),
    ...changes,
    ...(near ? [`near(${near.field}, [${near.center.join()}], ${near.radius})`] : []),
    ...(within ? [`within(${within.field}, [${within.min.join()}], [${within.max.join()}])`] : []),
  ].join(", ");
  return match.where === undefined ? clauses : `${clauses} where ${match.where}`.trimStart();
}

/** Cuts a match at its `where`, passing over quoted names. */
export function splitMatch(match: string): { clauses: string; condition?: string } {
  const words = match.matchAll(/"[^"]*"|'[^']*'|[\p{L}\p{N}_]+/gu);
  const where = [...words].find(([word]) => word === "where");
  return where === undefined
    ? { clauses: match }
    : { clauses: match.slice(0, where.index), condition: match.slice(where.index + 5) };
}

/** The column of a match at which the daemon found a fault. In a condition it counts from there. */
export function faultColumn(match: string, { code, details }: EcsdError): number | undefined {
  if (code !== "bad_expression" || details?.column === undefined) return details?.column;
  const condition = splitMatch(match).condition?.trimStart() ?? "";
  return Array.from(match.slice(0, match.length - condition.length)).length + details.column;
}

/** A match with more clauses, and one more condition. */
export function narrowMatch(match: string, moreClauses: string[], moreCondition: string): string {
  const { clauses, condition } = splitMatch(match);
  const allClauses = [clauses.trim(), ...moreClauses].filter(Boolean).join(", ");
  // The line break ends a comment in the user's condition.
  const first = condition === undefined ? "" : `(${condition}\n) and `;
  return `${allClauses} where ${first}${moreCondition}`;
}

/** The match that gives exactly one table's rows. */
export function matchTable({ components }: Table, tables: Table[]): string {
  const extras = tables
    .filter((other) => components.every((name) => other.components.includes(name)))
    .flatMap((wider) => wider.components.filter((name) => !components.includes(name)));
  return formatMatch({ with: components, without: [...new Set(extras)] });
}

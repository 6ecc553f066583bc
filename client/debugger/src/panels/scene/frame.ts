// Reading the points in view. Past MOST_POINTS the daemon picks a sample, so the cost of sending and
// drawing a frame is the same for any size of world.

import type { Entity } from "../../daemon/results.ts";
import { narrowMatch } from "../../world/match.ts";
import type { World } from "../../world/world.ts";
import type { Box, Point } from "./camera.ts";
import type { Coloring, Legend } from "./coloring.ts";
import type { Plane } from "./planes.ts";

const MOST_POINTS = 20_000;

export interface Dot extends Point {
  entity: Entity;
  /** What it is coloured by. */
  value: number;
}

export interface Frame {
  dots: Dot[];
  inView: number;
  isSample: boolean;
  colorOf: (value: number) => string;
  legend: Legend;
}

export interface Subject {
  plane: Plane;
  /** A match that the entities must also fit. */
  filter: string;
}

/**
 * Keeps about this share of the entities. The hash of the id is even over any pattern of slots, and
 * the same from frame to frame, so that the sample does not flicker.
 */
function sampling(share: number): string {
  return `uint32(id) * 2654435761 < ${Math.floor(share * 2 ** 32)}`;
}

async function readDots(world: World, plane: Plane, value: string, rows: object): Promise<Dot[]> {
  const triple = `[float64(${plane.x}), float64(${plane.y}), float64(${value})]`;
  const { ids, columns } = await world.readColumns({ ...rows, fields: [triple] });
  const numbers = columns[triple] as Float64Array;
  return Array.from(ids, (entity, row) => ({
    entity,
    x: numbers[3 * row],
    y: numbers[3 * row + 1],
    value: numbers[3 * row + 2],
  }));
}

export async function readFrame(
  world: World,
  { plane, filter }: Subject,
  coloring: Coloring,
  { min, max }: Box,
): Promise<Frame> {
  const { component, x, y } = plane;
  const bounds = [`${x} >= ${min.x}`, `${x} <= ${max.x}`, `${y} >= ${min.y}`, `${y} <= ${max.y}`];
  const match = (conditions: string[]): string =>
    narrowMatch(filter, [component, ...coloring.needs], conditions.join(" and "));

  const inView = await world.read("count", { match: match(bounds) });
  const isSample = inView > MOST_POINTS;
  const dots = await readDots(world, plane, coloring.expression, {
    match: match(isSample ? [sampling(MOST_POINTS / inView), ...bounds] : bounds),
    limit: 2 * MOST_POINTS,
  });
  return { dots, inView, isSample, ...coloring.palette(dots.map(({ value }) => value)) };
}

/** Where one entity is, which a sample may leave out. */
export async function readPlace(
  world: World,
  plane: Plane,
  entity: Entity,
): Promise<Dot | undefined> {
  const match = { with: [plane.component], optional: ["Disabled", "Prefab"] };
  return (await readDots(world, plane, "0", { entity, match })).at(0);
}

/** The box around all the finite points, if there is one. */
export async function readBounds(world: World, subject: Subject): Promise<Box | undefined> {
  const { component, x, y } = subject.plane;
  const { left, right, bottom, top } = await world.read("reduce", {
    match: narrowMatch(subject.filter, [component], `abs(${x}) < inf and abs(${y}) < inf`),
    values: { left: `min(${x})`, right: `max(${x})`, bottom: `min(${y})`, top: `max(${y})` },
  });
  if (left === null) return undefined;
  return { min: { x: Number(left), y: Number(bottom) }, max: { x: Number(right), y: Number(top) } };
}

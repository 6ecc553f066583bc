import type { TraceStep } from "../../daemon/results.ts";
import { entityCount, formatAuthor, formatEntity, formatTerm, termOf } from "../../world/format.ts";
import type { Names } from "../../world/world.ts";

/** Tables go by letters, as their lists of components are long and alike. */
export function tableLetter(index = 0): string {
  const letter = String.fromCharCode("A".charCodeAt(0) + (index % 26));
  return index < 26 ? letter : `${letter}${Math.floor(index / 26)}`;
}

/** What a step does, in a sentence. */
export function narrate(step: TraceStep, names: Names): string {
  const nameOf = (entity: number): string => names.get(entity) ?? formatEntity(entity);
  const isOne = step.count === 1 && step.entities.length === 1;
  const who = isOne ? nameOf(step.entities[0]) : entityCount(step.count);
  const [from, to] = [tableLetter(step.from), tableLetter(step.to)];
  const term = formatTerm(termOf(step), nameOf);
  switch (step.kind) {
    case "command":
      return `${formatAuthor(step.by)}: ${step.op ?? ""} ${term && `${term}, `}${who}`;
    case "table_made":
      return `Make table ${to}`;
    case "table_emptied":
      return `Table ${from} is empty, and goes`;
    case "spawn":
      return `Spawn ${who} in ${to}`;
    case "move":
      return `Move ${who} from ${from} to ${to}`;
    case "hand_over":
      return step.to === undefined
        ? `Drop a whole chunk of ${from}: ${who}`
        : `Hand a whole chunk from ${from} to ${to}: ${who}`;
    case "despawn":
      return `Despawn ${who} from ${from}`;
    case "swap":
      return `Swap ${who} from the end of ${from} into the ${isOne ? "hole" : "holes"}`;
    case "cascade":
      return `Cascade along ${term} to ${who}`;
    case "attach":
      return `Attach ${term} to ${who}; no row moves`;
    case "detach":
      return `Detach ${term} from ${who}; no row moves`;
    case "write":
      return `${formatAuthor(step.by)}: write ${term}, ${who}`;
  }
}

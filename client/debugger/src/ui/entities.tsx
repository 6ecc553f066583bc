// Entities and components, as every panel shows them.

import type { VNode } from "preact";
import type { Entity, Term } from "../daemon/results.ts";
import { formatCount, formatEntity } from "../world/format.ts";
import { type Names, useWorld } from "../world/world.ts";

/** Opens the entity in the inspector. */
export function EntityLink({ entity, names }: { entity: Entity; names?: Names }): VNode {
  const world = useWorld();
  if (entity === 0) return <span class="dim">none</span>;
  const select = (event: Event): void => {
    event.stopPropagation();
    world.select(entity);
  };
  return (
    <button type="button" class="link" title={`Entity ${entity}`} onClick={select}>
      {names?.get(entity) ?? formatEntity(entity)}
    </button>
  );
}

interface EntityListProps {
  /** The first of them. */
  entities: Entity[];
  total: number;
  names?: Names;
}

export function EntityList({ entities, total, names }: EntityListProps): VNode {
  return (
    <span class="wrap">
      {entities.map((entity) => (
        <EntityLink key={entity} entity={entity} names={names} />
      ))}
      {total > entities.length && (
        <span class="dim">and {formatCount(total - entities.length)} more</span>
      )}
    </span>
  );
}

export function TermLabel({ term, names }: { term: Term; names?: Names }): VNode {
  if (typeof term === "string") return <>{term}</>;
  if (typeof term === "number") return <EntityLink entity={term} names={names} />;
  const [relation, target] = term;
  return (
    <>
      {relation} → {target === "*" ? "any" : <EntityLink entity={target} names={names} />}
    </>
  );
}

export function Chips({ terms, names }: { terms: Term[]; names?: Names }): VNode {
  return (
    <span class="wrap">
      {terms.length === 0 && <span class="dim">no components</span>}
      {terms.map((term) => (
        <span key={String(term)} class="chip">
          <TermLabel term={term} names={names} />
        </span>
      ))}
    </span>
  );
}

export function Swatch({ color }: { color: string }): VNode {
  return <span class="swatch" style={{ background: color }} />;
}

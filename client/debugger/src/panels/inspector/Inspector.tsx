// One entity, live: what it has, what is staged for it, and who changed it.

import type { VNode } from "preact";
import { useAction } from "../../daemon/poll.ts";
import type { Entity, StagedCommand, Term } from "../../daemon/results.ts";
import { Button } from "../../ui/controls.tsx";
import { Editable } from "../../ui/Editable.tsx";
import { Badge, Empty, Problem } from "../../ui/messages.tsx";
import { formatEntity, formatTerm, termOf } from "../../world/format.ts";
import { type World, useNames, useRead, useWorld } from "../../world/world.ts";
import { AddComponent } from "./AddComponent.tsx";
import { ComponentCard, StagedCards } from "./ComponentCard.tsx";
import { Journal } from "./Journal.tsx";

const PERIOD_MS = 100;

function targetsOf(terms: Term[]): Entity[] {
  return terms.flat().filter((half) => typeof half === "number");
}

async function readStaged(world: World, entity: Entity): Promise<StagedCommand[]> {
  return world.isPast ? [] : (await world.call("list_staged", { entity })).commands;
}

interface HeaderProps {
  entity: Entity;
  name: string;
  isEditable: boolean;
}

function Header({ entity, name, isEditable }: HeaderProps): VNode {
  const world = useWorld();
  const action = useAction();
  return (
    <>
      <div class="toolbar title">
        <Editable
          label="Name"
          placeholder={formatEntity(entity)}
          brief={name}
          exact={() => name}
          save={(text) => world.call("set_name", { entity, name: text.trim() || undefined })}
          action={action}
          isReadOnly={!isEditable}
        />
        <Button
          label="Query what points at it"
          icon="link"
          look="bare"
          onClick={() => world.query(formatTerm(["*", entity]))}
        />
        <Button
          label="Despawn"
          icon="trash"
          look="bare"
          disabled={!isEditable}
          onClick={() => action.run(() => world.call("despawn", { entity }))}
        />
      </div>
      <Problem error={action.error} onDismiss={action.dismiss} />
    </>
  );
}

function Subject({ entity }: { entity: Entity }): VNode {
  const world = useWorld();
  const { value: data, error } = useRead(() => world.read("get_data", { entity }), [], PERIOD_MS);
  const staged = useRead(() => readStaged(world, entity), [], 2 * PERIOD_MS).value ?? [];
  const isPending = error?.code === "pending";
  const isGone = error?.code === "unknown_entity";
  const isDoomed = staged.some(({ op }) => op === "despawn");
  const isEditable = !world.isPast && !isGone;
  const terms = error ? [] : (data?.components ?? []);
  const names = useNames(targetsOf([...terms, ...staged.map(termOf)]));

  return (
    <>
      <Header entity={entity} name={data?.name ?? ""} isEditable={isEditable} />
      <div class="scroll">
        <div class="status wrap">
          <span class="dim mono">id {entity}</span>
          {isGone && <Badge tone="bad">not alive</Badge>}
          {isDoomed && <Badge tone="staged">staged to despawn</Badge>}
          {isPending && <Badge tone="staged">staged to spawn</Badge>}
          {world.isPast && <Badge tone="info">at tick {world.at.value}, read-only</Badge>}
        </div>
        {!isGone && !isPending && <Problem error={error} />}
        {data &&
          terms.map((term) => (
            <ComponentCard key={String(term)} {...{ entity, term, data, staged, names }} />
          ))}
        {staged.map((command) => (
          <StagedCards key={command.index} command={command} names={names} />
        ))}
        {isEditable && !isDoomed && <AddComponent entity={entity} present={terms} />}
        <Journal entity={entity} />
      </div>
    </>
  );
}

export function Inspector(): VNode {
  const entity = useWorld().selected.value;
  return (
    <section class="pane inspector" aria-label="Inspector">
      {entity === undefined ? (
        <Empty title="Nothing selected">Pick an entity in the tree, the scene or a query.</Empty>
      ) : (
        <Subject key={entity} entity={entity} />
      )}
    </section>
  );
}

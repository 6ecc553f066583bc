import type { VNode } from "preact";
import { useAction } from "../../daemon/poll.ts";
import type { Entity, EntityData, StagedCommand, Term } from "../../daemon/results.ts";
import { Button } from "../../ui/controls.tsx";
import { TermLabel } from "../../ui/entities.tsx";
import { Badge, Problem } from "../../ui/messages.tsx";
import { formatAuthor, formatTerm, termOf } from "../../world/format.ts";
import { type QualifiedField, qualifiedFields } from "../../world/schema.ts";
import { briefText } from "../../world/values.ts";
import { type Names, type World, useWorld } from "../../world/world.ts";
import { FieldEditor, FieldRow } from "./FieldEditor.tsx";

function fieldsOf(world: World, term: Term): QualifiedField[] {
  const component = world.schema.find(String(Array.isArray(term) ? term[0] : term));
  return component ? qualifiedFields(component) : [];
}

function removes(command: StagedCommand, term: Term): boolean {
  if (command.op !== "remove") return command.op === "clear";
  const takesAllPairs = Array.isArray(term) && typeof command.target !== "number";
  return takesAllPairs
    ? command.component === term[0]
    : formatTerm(termOf(command)) === formatTerm(term);
}

interface CardProps {
  entity: Entity;
  term: Term;
  data: EntityData;
  staged: StagedCommand[];
  names: Names;
}

/** A component, tag or pair that the entity has. */
export function ComponentCard({ entity, term, data, staged, names }: CardProps): VNode {
  const world = useWorld();
  const action = useAction();
  const isLeaving = staged.some((command) => removes(command, term));
  const pair = data.pairs?.find(
    ({ relation, target }) => formatTerm([relation, target]) === formatTerm(term),
  );
  const remove = (): void =>
    action.run(() => world.call("remove_component", { entity, component: term }));

  return (
    <section class={`card ${isLeaving ? "leaving" : ""}`} aria-label={formatTerm(term)}>
      <header>
        <h3>
          <TermLabel term={term} names={names} />
        </h3>
        {isLeaving && <Badge tone="staged">staged to go</Badge>}
        {!isLeaving && !world.isPast && (
          <Button label="Remove" icon="close" look="bare" onClick={remove} />
        )}
      </header>
      <Problem error={action.error} onDismiss={action.dismiss} />
      {fieldsOf(world, term).map((field) => (
        <FieldEditor
          key={field.name}
          place={{ entity, field, target: pair?.target }}
          value={pair ? pair.data[field.name] : data.data[field.path]}
        />
      ))}
    </section>
  );
}

/** What a staged command will give the entity, if anything. */
export function StagedCards({ command, names }: { command: StagedCommand; names: Names }): VNode {
  const world = useWorld();
  const { op, components = [], data = {}, by } = command;
  const cards = (op === "add" ? [termOf(command)] : components).map((term) => (
    <section key={String(term)} class="card arriving" aria-label={formatTerm(term)}>
      <header title={`Staged by ${formatAuthor(by)}`}>
        <h3>
          <TermLabel term={term} names={names} />
        </h3>
        <Badge tone="staged">staged to come</Badge>
      </header>
      {fieldsOf(world, term)
        .filter(({ path }) => path in data)
        .map((field) => (
          <FieldRow key={field.name} field={field}>
            <span class="mono clip">{briefText(data[field.path], field.dtype)}</span>
          </FieldRow>
        ))}
    </section>
  ));
  return <>{cards}</>;
}

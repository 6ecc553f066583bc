import type { ComponentChildren, VNode } from "preact";
import { useAction } from "../../daemon/poll.ts";
import type { Entity, Field } from "../../daemon/results.ts";
import { Button, Switch } from "../../ui/controls.tsx";
import { Editable } from "../../ui/Editable.tsx";
import { Problem } from "../../ui/messages.tsx";
import { type QualifiedField, elementCount, typeName } from "../../world/schema.ts";
import { briefText, exactText, parseValue, survivesJson } from "../../world/values.ts";
import { type World, useWorld } from "../../world/world.ts";

/** Up to this many elements, as in a 4 by 4 matrix, each has an input of its own. */
const MOST_INPUTS = 16;
const MOST_COLUMNS = 4;

interface Place {
  entity: Entity;
  field: QualifiedField;
  /** Of the pair whose data it is. */
  target: Entity | undefined;
}

interface Part {
  /** Empty for a whole value. */
  index: number[];
  value: unknown;
}

function elementsOf(value: unknown, index: number[] = []): Part[] {
  return Array.isArray(value)
    ? value.flatMap((element, i) => elementsOf(element, [...index, i]))
    : [{ index, value }];
}

function write(world: World, place: Place, { index, value }: Part): Promise<unknown> {
  const { entity, field, target } = place;
  if (index.length === 0) {
    return world.call("set_data", { entity, target, data: { [field.path]: value } });
  }
  // A program leaves the other elements alone, which systems may have changed since they were read.
  const code = `${field.code}[${index.join()}] = value`;
  return world.call("eval", { entity, code, params: { value: { dtype: field.dtype, value } } });
}

export function FieldRow(props: { field: Field; children: ComponentChildren }): VNode {
  return (
    <div class="field">
      <span class="label">
        {props.field.name}
        <small>{typeName(props.field)}</small>
      </span>
      {props.children}
    </div>
  );
}

export function FieldEditor({ place, value }: { place: Place; value: unknown }): VNode {
  const world = useWorld();
  const action = useAction();
  const { field } = place;
  // An input would drop a text's line breaks, so such a text is edited as JSON.
  const dtype = typeof value === "string" && /[\r\n]/.test(value) ? "object" : field.dtype;
  // Programs cannot write a pair's data, so that is always edited whole.
  const isSplit =
    field.shape.length > 0 && elementCount(field) <= MOST_INPUTS && place.target === undefined;
  const parts = isSplit ? elementsOf(value) : [{ index: [], value }];
  const columns = isSplit ? Math.min(field.shape.at(-1) ?? 1, MOST_COLUMNS) : 1;

  const input = ({ index, value: now }: Part): VNode => {
    const label = field.name + index.map((i) => `[${i}]`).join("");
    const save = (next: unknown): Promise<unknown> => write(world, place, { index, value: next });
    if (dtype === "bool" && typeof now === "boolean" && !world.isPast) {
      const toggle = (next: boolean): void => action.run(() => save(next));
      return <Switch key={label} label={label} isBare value={now} onChange={toggle} />;
    }
    const follow = (): void => world.select(Number(now));
    return (
      <span key={label} class="row">
        <Editable
          label={label}
          brief={briefText(now, dtype)}
          exact={() => exactText(now, dtype)}
          save={(text) => save(parseValue(text, { dtype, shape: isSplit ? [] : field.shape }))}
          action={action}
          isReadOnly={world.isPast || (dtype === "object" && !survivesJson(now))}
        />
        {dtype === "entity" && Number(now) > 0 && (
          <Button label={`Follow ${label}`} icon="forward" look="bare" onClick={follow} />
        )}
      </span>
    );
  };

  return (
    <>
      <FieldRow field={field}>
        <div class="elements" style={{ "--columns": columns }}>
          {parts.map(input)}
        </div>
      </FieldRow>
      <Problem error={action.error} />
    </>
  );
}

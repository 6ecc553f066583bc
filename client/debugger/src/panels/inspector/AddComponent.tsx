import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../../daemon/poll.ts";
import type { Component, Entity, Field, Term } from "../../daemon/results.ts";
import { Button, Form, Select, TextInput } from "../../ui/controls.tsx";
import { Problem } from "../../ui/messages.tsx";
import { briefText, parseValue } from "../../world/values.ts";
import { useWorld } from "../../world/world.ts";
import { FieldRow } from "./FieldEditor.tsx";

const PROMPT = "Add a component…";
const TARGET: Field = { name: "target", dtype: "entity", shape: [] };

interface DraftProps {
  entity: Entity;
  component: Component;
  onDone: () => void;
}

/** The values to add a component with. A field that is left blank gets its default. */
function Draft({ entity, component, onDone }: DraftProps): VNode {
  const world = useWorld();
  const action = useAction();
  const [texts, setTexts] = useState(new Map<Field, string>());
  const valueOf = (field: Field): unknown => {
    const text = texts.get(field);
    return text ? parseValue(text, field) : undefined;
  };

  const add = async (): Promise<void> => {
    await world.call("add_component", {
      entity,
      component: component.name,
      target: valueOf(TARGET),
      data: Object.fromEntries(component.fields.map((field) => [field.name, valueOf(field)])),
    });
    onDone();
  };

  return (
    <Form class="draft" onSubmit={() => action.run(add)}>
      {[...(component.relation ? [TARGET] : []), ...component.fields].map((field, i) => (
        <FieldRow key={i} field={field}>
          <TextInput
            label={field.name}
            placeholder={"default" in field ? briefText(field.default, field.dtype) : "required"}
            value={texts.get(field) ?? ""}
            onChange={(text) => setTexts(new Map(texts).set(field, text))}
          />
        </FieldRow>
      ))}
      <Problem error={action.error} />
      <div class="row">
        <Button label="Add" look="primary" />
        <Button label="Cancel" onClick={onDone} />
      </div>
    </Form>
  );
}

export function AddComponent({ entity, present }: { entity: Entity; present: Term[] }): VNode {
  const { schema } = useWorld();
  const [choice, setChoice] = useState(PROMPT);
  const component = schema.find(choice);
  const absent = schema.components.filter(({ name }) => !present.includes(name));
  return (
    <div class="card adder">
      <Select
        label="Add a component"
        options={[PROMPT, ...absent.map(({ name }) => name)]}
        value={choice}
        onChange={setChoice}
      />
      {component && (
        <Draft key={choice} {...{ entity, component }} onDone={() => setChoice(PROMPT)} />
      )}
    </div>
  );
}

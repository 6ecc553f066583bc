// What differs between two ticks: in the whole world, and in the selected entity's values.

import { Ids } from "ecsd";
import type { VNode } from "preact";
import type { Entity, Values } from "../../daemon/results.ts";
import { EntityList } from "../../ui/entities.tsx";
import { type Column, Listing } from "../../ui/Listing.tsx";
import { Empty, Problem, Verb } from "../../ui/messages.tsx";
import { formatCount } from "../../world/format.ts";
import { exactText } from "../../world/values.ts";
import { type World, useNames, useRead, useWorld } from "../../world/world.ts";

const PERIOD_MS = 2000;
const SHOWN_ENTITIES = 4;
const ID_BYTES = Ids.BYTES_PER_ELEMENT;

export interface Span {
  from: number;
  /** Undefined for the present. */
  to: number | undefined;
}

interface Change {
  verb: string;
  subject: string;
  count: number;
  entities: Entity[];
}

interface ValueChange {
  path: string;
  before: string;
  after: string;
}

async function readChanges(world: World, span: Span): Promise<Change[]> {
  const { spawned, despawned, added, removed, changed } = await world.call("diff", span);
  const verbs = { spawned: { "": spawned }, despawned: { "": despawned }, added, removed, changed };
  const changes = Object.entries(verbs).flatMap(([verb, subjects]) =>
    Object.entries(subjects).map(([subject, ids]) => ({
      verb,
      subject,
      count: ids.length / ID_BYTES,
      entities: [...Ids.fromBytes(ids.subarray(0, SHOWN_ENTITIES * ID_BYTES))],
    })),
  );
  return changes.filter(({ count }) => count > 0);
}

async function readValueChanges(world: World, entity: Entity, span: Span): Promise<ValueChange[]> {
  const [then, now] = await Promise.all(
    [span.from, span.to].map((at) => world.call("get_data", { entity, at })),
  );
  const values = world.schema.fields.map(({ path, dtype }) => {
    const text = (data: Values): string => (path in data ? exactText(data[path], dtype) : "–");
    return { path, before: text(then.data), after: text(now.data) };
  });
  return values.filter(({ before, after }) => before !== after);
}

const VALUE_COLUMNS: Column<ValueChange>[] = [
  { title: "Selected entity", cell: ({ path }) => path },
  { title: "Before", look: "wide", cell: ({ before }) => <del>{before}</del> },
  { title: "After", look: "wide", cell: ({ after }) => <ins>{after}</ins> },
];

function ValueChanges({ entity, span }: { entity: Entity; span: Span }): VNode | null {
  const { value: rows, error } = useRead(
    (world) => readValueChanges(world, entity, span),
    [entity, span.from, span.to],
    PERIOD_MS,
  );
  if (error || !rows?.length) return null;
  return <Listing label="Values" rows={rows} rowKey={({ path }) => path} columns={VALUE_COLUMNS} />;
}

export function Changes({ span }: { span: Span }): VNode {
  const selected = useWorld().selected.value;
  const { value: changes, error } = useRead(
    (world) => readChanges(world, span),
    [span.from, span.to],
    PERIOD_MS,
  );
  const names = useNames(changes?.flatMap(({ entities }) => entities) ?? []);
  if (error || !changes) return <Problem error={error} />;
  if (changes.length === 0) return <Empty title="Nothing changed" />;

  const columns: Column<Change>[] = [
    { title: "Change", cell: ({ verb }) => <Verb word={verb} /> },
    { title: "Of", cell: ({ subject }) => subject },
    { title: "Count", look: "number", cell: ({ count }) => formatCount(count) },
    {
      title: "Entities",
      look: "wide",
      cell: ({ entities, count }) => <EntityList entities={entities} total={count} names={names} />,
    },
  ];
  return (
    <div class="scroll">
      {selected !== undefined && <ValueChanges entity={selected} span={span} />}
      <Listing
        label="Changes"
        rows={changes}
        rowKey={({ verb, subject }) => `${verb} ${subject}`}
        columns={columns}
      />
    </div>
  );
}

// The world from above: any vector field as points.

import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Select, Switch } from "../../ui/controls.tsx";
import { Empty } from "../../ui/messages.tsx";
import { isNumeric, largestFirst } from "../../world/schema.ts";
import { useSetting, useWorld } from "../../world/world.ts";
import { TableColors, colorByField, colorByTable } from "./coloring.ts";
import { planesOf } from "./planes.ts";
import { Viewer } from "./Viewer.tsx";

const BY_TABLE = "table";

export function Scene(): VNode {
  const world = useWorld();
  const { schema } = world;
  const planeChoice = useSetting("plane", "");
  const colorChoice = useSetting("color", BY_TABLE);
  const [isFiltered, setFiltered] = useState(false);
  const [tableColors] = useState(() => new TableColors());

  const planes = useMemo(() => planesOf(schema), [schema]);
  const plane = planes.find(({ label }) => label === planeChoice.value) ?? planes.at(0);
  if (!plane) {
    return (
      <section class="pane scene" aria-label="Scene">
        <Empty title="Nothing to draw">
          The scene needs a vector field, or a component with the fields x and y.
        </Empty>
      </section>
    );
  }

  const colorFields = schema.fields.filter(
    (field) => (isNumeric(field) || field.dtype === "bool") && field.shape.length < 2,
  );
  const colorField = colorFields.find(({ path }) => path === colorChoice.value);
  const tables = largestFirst(world.description.value.tables).filter(({ components }) =>
    components.includes(plane.component),
  );
  return (
    <section class="pane scene" aria-label="Scene">
      <div class="toolbar">
        <span class="dim">Draw</span>
        <Select
          label="Field to draw"
          options={planes.map(({ label }) => label)}
          value={plane.label}
          onChange={(label) => (planeChoice.value = label)}
        />
        <span class="dim">coloured by</span>
        <Select
          label="Colour by"
          options={[BY_TABLE, ...colorFields.map(({ path }) => path)]}
          value={colorField?.path ?? BY_TABLE}
          onChange={(path) => (colorChoice.value = path)}
        />
        <span class="spacer" />
        <Switch label="Only the query" value={isFiltered} onChange={setFiltered} />
      </div>
      <Viewer
        key={plane.label}
        subject={{ plane, filter: isFiltered ? world.match.value : "" }}
        coloring={colorField ? colorByField(colorField) : colorByTable(tables, tableColors)}
      />
    </section>
  );
}

import type { VNode } from "preact";
import type { Table } from "../daemon/results.ts";
import { Button } from "../ui/controls.tsx";
import { Chips } from "../ui/entities.tsx";
import { type Column, Listing } from "../ui/Listing.tsx";
import { Empty, Meter } from "../ui/messages.tsx";
import { formatBytes, formatCount, plural } from "../world/format.ts";
import { matchTable } from "../world/match.ts";
import { largestFirst } from "../world/schema.ts";
import { useRead, useWorld } from "../world/world.ts";

const PERIOD_MS = 500;

export function Tables(): VNode | null {
  const world = useWorld();
  const tables = useRead(() => world.read("describe_world"), [], PERIOD_MS).value?.tables;
  if (!tables) return null;
  if (tables.length === 0) return <Empty title="No tables">The world has no entities.</Empty>;

  const totalBytes = tables.reduce((sum, { bytes }) => sum + bytes, 0);
  const columns: Column<Table>[] = [
    { title: "Components", look: "wide", cell: ({ components }) => <Chips terms={components} /> },
    { title: "Rows", look: "number", cell: ({ count }) => formatCount(count) },
    { title: "Chunks", look: "number", cell: ({ chunks }) => formatCount(chunks) },
    {
      title: "Memory",
      look: "number",
      cell: ({ bytes }) => <Meter fraction={bytes / totalBytes}>{formatBytes(bytes)}</Meter>,
    },
    {
      title: "",
      look: "number",
      cell: (table) => (
        <Button label="Show rows" onClick={() => world.query(matchTable(table, tables))} />
      ),
    },
  ];
  return (
    <>
      <Listing
        label="Tables"
        rows={largestFirst(tables)}
        rowKey={({ components }) => components.join()}
        columns={columns}
      />
      <footer>
        {plural(tables.length, "table")} in {formatBytes(totalBytes)}
      </footer>
    </>
  );
}

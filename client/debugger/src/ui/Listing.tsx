import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../world/format.ts";
import { Button } from "./controls.tsx";

const PAGE_ROWS = 100;

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** A "wide" column takes the room that the others leave. */
  look?: "number" | "wide";
}

interface ListingProps<Row> {
  label: string;
  rows: Row[];
  rowKey: (row: Row) => string | number;
  columns: Column<Row>[];
}

/** A plain table, for lists that arrive whole. */
export function Listing<Row>({ label, rows, rowKey, columns }: ListingProps<Row>): VNode {
  const [limit, setLimit] = useState(PAGE_ROWS);
  return (
    <div class="scroll">
      <table class="listing" aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, look }) => (
              <th key={title} class={look}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row) => (
            <tr key={rowKey(row)}>
              {columns.map(({ title, look, cell }) => (
                <td key={title} class={look}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <div class="toolbar">
          <Button label="Show more" onClick={() => setLimit(limit + PAGE_ROWS)} />
          <span class="dim">{formatCount(rows.length - limit)} not shown</span>
        </div>
      )}
    </div>
  );
}

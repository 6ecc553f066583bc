// The rows of a match. Only those in view are asked for, and the daemon does the sorting.

import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Field, Row } from "../../daemon/results.ts";
import { EntityLink } from "../../ui/entities.tsx";
import { handleKey } from "../../ui/hooks.ts";
import { Problem } from "../../ui/messages.tsx";
import { formatCount, formatEntity } from "../../world/format.ts";
import { elementCount, isNumeric } from "../../world/schema.ts";
import { briefText } from "../../world/values.ts";
import { useNames, useRead, useWorld } from "../../world/world.ts";
import { Heading, type Sorting } from "./Heading.tsx";
import { ROW_PX, useViewport } from "./viewport.ts";

const PERIOD_MS = 100;
/** Rows read beyond each edge, so that slow scrolling shows no gaps. */
const MARGIN_ROWS = 20;
const MOST_ALIGNED_NUMBERS = 4;
const NUMBER_CH = 10;

const ID_FIELD: Field = { name: "id", dtype: "entity", shape: [] };

function Cell({ field, value }: { field: Field; value: unknown }): VNode {
  if (value === undefined) return <span class="dim">–</span>;
  if (field.dtype === "entity" && typeof value === "number") return <EntityLink entity={value} />;
  if (!isNumeric(field) || elementCount(field) > MOST_ALIGNED_NUMBERS) {
    return <>{briefText(value, field.dtype)}</>;
  }
  const numbers = [value].flat(Infinity).map((number, i) => (
    <span key={i} style={{ minWidth: `${NUMBER_CH}ch` }} class="number">
      {briefText(number, field.dtype)}
    </span>
  ));
  return <>{numbers}</>;
}

function columnWidth(field: Field): string {
  const forHeading = field.name.length + (field.shape.length > 0 ? 18 : 5);
  const forValues = Math.min(elementCount(field), MOST_ALIGNED_NUMBERS) * NUMBER_CH + 4;
  return `minmax(${Math.max(forHeading, forValues)}ch, 1fr)`;
}

interface ResultsProps {
  match: string;
  total: number;
  isStale: boolean;
}

export function Results({ match, total, isStale }: ResultsProps): VNode {
  const world = useWorld();
  const scroller = useRef<HTMLDivElement>(null);
  const { first, fitting, travelPx, onScroll, reveal } = useViewport(scroller, total);
  const [sorting, setSorting] = useState<Sorting>();
  const [cursor, setCursor] = useState(-1);

  const offset = Math.max(first - MARGIN_ROWS, 0);
  const limit = fitting + 2 * MARGIN_ROWS;
  const { value: page, error } = useRead(
    async () => ({
      ...(await world.read("query", { match, format: "rows", offset, limit, ...sorting })),
      offset,
    }),
    [offset, limit, sorting],
    PERIOD_MS,
  );
  const fields = page?.fields ?? [];
  const rowAt = (index: number): Row | undefined => page?.rows[index - page.offset];
  const shown = Array.from({ length: Math.min(fitting + 1, total - first) }, (_, i) => first + i);
  const names = useNames(page?.rows.map(({ entity }) => entity) ?? []);

  const inspect = (index: number): void => {
    setCursor(index);
    world.select(rowAt(index)?.entity);
  };
  const moveTo = (index: number) => (): void => {
    const row = Math.max(Math.min(index, total - 1), 0);
    setCursor(row);
    reveal(row);
  };
  const keys = {
    ArrowDown: moveTo(cursor + 1),
    ArrowUp: moveTo(cursor - 1),
    PageDown: moveTo(cursor + fitting),
    PageUp: moveTo(cursor - fitting),
    Home: moveTo(0),
    End: moveTo(total),
    Enter: () => inspect(cursor),
  };

  const renderRow = (index: number): VNode => {
    const row = rowAt(index);
    return (
      <div
        key={index}
        role="row"
        class={index === cursor ? "cursor" : ""}
        aria-rowindex={index + 2}
        aria-selected={row !== undefined && row.entity === world.selected.value}
        onClick={() => inspect(index)}
      >
        <div role="rowheader">{formatCount(index + 1)}</div>
        <div role="gridcell">{row && (names.get(row.entity) ?? formatEntity(row.entity))}</div>
        {fields.map((field) => (
          <div key={field.name} role="gridcell">
            {row && <Cell field={field} value={row.data[field.name]} />}
          </div>
        ))}
      </div>
    );
  };

  const widths = [`${formatCount(total).length + 4}ch`, "16ch", ...fields.map(columnWidth)];
  return (
    <>
      <Problem error={error} />
      <div
        ref={scroller}
        role="grid"
        class={`scroll results ${isStale ? "stale" : ""}`}
        tabIndex={0}
        aria-label="Matches"
        aria-rowcount={total + 1}
        style={{ "--widths": widths.join(" "), "--row": `${ROW_PX}px` }}
        onScroll={onScroll}
        onKeyDown={(event) => event.target === event.currentTarget && handleKey(event, keys)}
      >
        <div class="window">
          <div role="row" class="headings">
            <div role="columnheader" aria-label="Row" />
            {[ID_FIELD, ...fields].map((field) => (
              <Heading key={field.name} field={field} sorting={sorting} onSort={setSorting} />
            ))}
          </div>
          {shown.map(renderRow)}
        </div>
        <div style={{ height: `${travelPx}px` }} />
      </div>
    </>
  );
}

import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Trace } from "../../daemon/results.ts";
import { Button, Slider } from "../../ui/controls.tsx";
import { Chips, EntityLink } from "../../ui/entities.tsx";
import { handleKey } from "../../ui/hooks.ts";
import { Badge, Empty } from "../../ui/messages.tsx";
import { formatCount, formatEntity, plural } from "../../world/format.ts";
import type { Names } from "../../world/world.ts";
import { narrate, tableLetter } from "./narration.ts";
import { type RowState, type TableState, replay } from "./replay.ts";

function Occupant({ row: { entity, leaver }, names }: { row: RowState; names: Names }): VNode {
  if (entity) return <EntityLink entity={entity} names={names} />;
  if (leaver) return <del>{names.get(leaver) ?? formatEntity(leaver)}</del>;
  return <span class="dim">{entity === null ? "hole" : "…"}</span>;
}

interface TableCardProps {
  letter: string;
  table: TableState;
  names: Names;
}

function TableCard({ letter, table, names }: TableCardProps): VNode {
  const { components, count, exists, isTouched, rows } = table;
  return (
    <section
      class={`card ${isTouched ? "touched" : ""} ${exists ? "" : "absent"}`}
      aria-label={`Table ${letter}`}
    >
      <header>
        <h3>Table {letter}</h3>
        <span class="dim">{exists ? plural(count, "row") : "not there"}</span>
      </header>
      <Chips terms={components} />
      <ol>
        {rows.map((row, i) => (
          <li
            key={row.row}
            class={row.hasArrived ? "arrived" : row.leaver ? "left" : ""}
            data-follows-gap={i > 0 && row.row > rows[i - 1].row + 1}
          >
            <small>{row.row}</small>
            <Occupant row={row} names={names} />
          </li>
        ))}
      </ol>
    </section>
  );
}

interface PlayerProps {
  trace: Trace;
  names: Names;
  /** For getting another trace. */
  buttons: VNode;
}

export function Player({ trace, names, buttons }: PlayerProps): VNode {
  const root = useRef<HTMLDivElement>(null);
  const [done, setDone] = useState(0);
  const { steps, omitted } = trace;
  const tables = useMemo(() => replay(trace, done), [done]);
  const goTo = (step: number) => (): void => setDone(Math.max(0, Math.min(step, steps.length)));
  const [back, forward] = [goTo(done - 1), goTo(done + 1)];
  const keys = {
    ArrowLeft: back,
    ArrowUp: back,
    ArrowRight: forward,
    ArrowDown: forward,
    Home: goTo(0),
    End: goTo(steps.length),
  };

  useLayoutEffect(() => root.current?.querySelector("ol")?.focus(), []);
  useLayoutEffect(() => {
    for (const current of root.current?.querySelectorAll("[aria-current=step], .touched") ?? []) {
      current.scrollIntoView({ block: "nearest" });
    }
  }, [done]);

  const lines = [
    { kind: "start", text: "Before the tick" },
    ...steps.map((step) => ({ kind: step.kind, text: narrate(step, names) })),
  ];
  return (
    <div ref={root} class="pane trace" onKeyDown={(event) => handleKey(event, keys)}>
      <div class="toolbar">
        <h2>Tick {formatCount(trace.tick)}</h2>
        <Button label="Back a step" icon="back" look="bare" onClick={back} />
        <Slider label="Progress" min={0} max={steps.length} value={done} onChange={setDone} />
        <Button label="On a step" icon="forward" look="bare" onClick={forward} />
        <output class="dim">
          {done} of {formatCount(steps.length)}
        </output>
        {omitted > 0 && <Badge tone="staged">{formatCount(omitted)} more left out</Badge>}
        {buttons}
      </div>
      <div class="split">
        <ol class="scroll steps" aria-label="Steps" tabIndex={0}>
          {lines.map(({ kind, text }, i) => (
            <li
              key={i}
              class={`${kind} ${i > done ? "ahead" : ""}`}
              aria-current={i === done && "step"}
              onClick={goTo(i)}
            >
              {text}
            </li>
          ))}
        </ol>
        <div class="scroll tables">
          {tables.length === 0 && <Empty title="No row moves in this tick" />}
          {tables.map((table, i) => (
            <TableCard key={i} letter={tableLetter(i)} table={table} names={names} />
          ))}
        </div>
      </div>
    </div>
  );
}

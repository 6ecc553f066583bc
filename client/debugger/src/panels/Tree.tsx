// The entities by ChildOf. Each open branch reads its own children, a page at a time.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../daemon/poll.ts";
import type { OutlineRow } from "../daemon/results.ts";
import { Button, TextInput } from "../ui/controls.tsx";
import { handleKey } from "../ui/hooks.ts";
import { Icon } from "../ui/Icon.tsx";
import { Badge, Empty, Problem } from "../ui/messages.tsx";
import { formatCount, formatEntity, parseEntity } from "../world/format.ts";
import { useRead, useWorld } from "../world/world.ts";

const PAGE_ROWS = 100;
const PERIOD_MS = 1000;

/** Moves the focus up or down through the rows that are showing. */
function moveFocus(tree: Element, by: number): void {
  const rows = [...tree.querySelectorAll<HTMLElement>("[role=treeitem]")];
  rows[rows.findIndex((row) => row === document.activeElement) + by]?.focus();
}

function Node({ row, level }: { row: OutlineRow; level: number }): VNode {
  const world = useWorld();
  const [wasOpened, setOpened] = useState(false);
  const hasChildren = row.children > 0;
  const isOpen = hasChildren && wasOpened;
  const label = row.name ?? formatEntity(row.entity);
  const onKeyDown = (event: KeyboardEvent): void => {
    const group = (event.currentTarget as Element).closest("[role=group]");
    const parent = group?.previousElementSibling as HTMLElement | null;
    handleKey(event, {
      Enter: () => world.select(row.entity),
      ArrowRight: () => setOpened(true),
      ArrowLeft: () => (isOpen ? setOpened(false) : parent?.focus()),
    });
  };
  return (
    <>
      <div
        role="treeitem"
        tabIndex={-1}
        aria-label={label}
        aria-level={level}
        aria-selected={world.selected.value === row.entity}
        aria-expanded={hasChildren ? isOpen : undefined}
        style={{ "--level": level }}
        onClick={() => world.select(row.entity)}
        onKeyDown={onKeyDown}
      >
        <span class="twisty" onClick={() => setOpened(!isOpen)}>
          {hasChildren && <Icon name="forward" />}
        </span>
        <span class={row.name === undefined ? "mono" : "name"}>{label}</span>
        <span class="summary">{row.components.join(", ")}</span>
        {hasChildren && <Badge>{formatCount(row.children)}</Badge>}
      </div>
      {isOpen && (
        <div role="group">
          <Branch source={{ parent: row.entity }} level={level + 1} />
        </div>
      )}
    </>
  );
}

/** `source` is the parameters of `outline` that choose the rows. */
function Branch({ source, level }: { source: object; level: number }): VNode | null {
  const [offset, setOffset] = useState(0);
  const { value: page } = useRead(
    (world) => world.read("outline", { ...source, offset, limit: PAGE_ROWS }),
    [offset],
    PERIOD_MS,
  );
  if (!page) return null;
  if (page.total === 0) return level === 1 ? <Empty title="No entities" /> : null;

  const turner = (label: string, icon: "back" | "forward", to: number): VNode => (
    <Button
      label={label}
      icon={icon}
      look="bare"
      disabled={to < 0 || (to > offset && to >= page.total)}
      onClick={() => setOffset(to)}
    />
  );
  return (
    <>
      {page.rows.map((row) => (
        <Node key={row.entity} row={row} level={level} />
      ))}
      {page.rows.length < page.total && (
        <div class="pager" style={{ "--level": level }}>
          {formatCount(offset + 1)}–{formatCount(offset + page.rows.length)} of{" "}
          {formatCount(page.total)}
          <span class="spacer" />
          {turner("Previous page", "back", offset - PAGE_ROWS)}
          {turner("Next page", "forward", offset + PAGE_ROWS)}
        </div>
      )}
    </>
  );
}

function searchSource(search: string): object {
  const entity = parseEntity(search);
  if (entity !== undefined) return { entities: [entity] };
  return search === "" ? {} : { containing: search };
}

export function Tree(): VNode {
  const world = useWorld();
  const [search, setSearch] = useState("");
  const action = useAction();

  const spawn = async (): Promise<void> => {
    world.select((await world.call("spawn", { components: [] })).entity);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const tree = event.currentTarget as Element;
    handleKey(event, { ArrowDown: () => moveFocus(tree, 1), ArrowUp: () => moveFocus(tree, -1) });
  };
  return (
    <section class="pane tree" aria-label="Entities" onKeyDown={onKeyDown}>
      <div class="toolbar">
        <label class="search">
          <Icon name="search" />
          <TextInput label="Search" placeholder="Name or id" value={search} onChange={setSearch} />
        </label>
        <Button
          label="Spawn an entity"
          icon="plus"
          look="bare"
          disabled={world.isPast}
          onClick={() => action.run(spawn)}
        />
      </div>
      <Problem error={action.error} onDismiss={action.dismiss} />
      <div class="scroll" role="tree" aria-label="Entities" tabIndex={0}>
        <Branch key={search} source={searchSource(search.trim())} level={1} />
      </div>
    </section>
  );
}

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../daemon/poll.ts";
import type { Breakpoint } from "../daemon/results.ts";
import { Code } from "../ui/Code.tsx";
import { CodeInput } from "../ui/CodeInput.tsx";
import { Button, Form } from "../ui/controls.tsx";
import { EntityList } from "../ui/entities.tsx";
import { type Column, Listing } from "../ui/Listing.tsx";
import { Badge, Empty, Problem } from "../ui/messages.tsx";
import { formatCount } from "../world/format.ts";
import { formatMatch } from "../world/match.ts";
import { useNames, useRead, useWorld } from "../world/world.ts";

const PERIOD_MS = 500;
const SHOWN_ENTITIES = 4;

function LastHit({ breakpoint: { last_hit, error } }: { breakpoint: Breakpoint }): VNode {
  const entities = last_hit?.entities.slice(0, SHOWN_ENTITIES) ?? [];
  const names = useNames(entities);
  if (error !== null) return <Problem error={error} />;
  if (last_hit === null) return <span class="dim">never</span>;
  return (
    <span class="row">
      tick {last_hit.tick}
      <EntityList entities={entities} total={last_hit.count} names={names} />
    </span>
  );
}

export function Breakpoints(): VNode {
  const world = useWorld();
  const action = useAction();
  const [draft, setDraft] = useState("");
  const { stopped_by } = world.description.value;
  const { value: rows } = useRead(() => world.call("list_breakpoints"), [stopped_by], PERIOD_MS);

  const add = async (): Promise<void> => {
    await world.addBreakpoint(draft);
    setDraft("");
  };
  const remove = (name: string) => (): void =>
    action.run(() => world.call("remove_breakpoint", { name }));
  const columns: Column<Breakpoint>[] = [
    {
      title: "Name",
      cell: ({ name }) => <Badge tone={name === stopped_by ? "bad" : undefined}>{name}</Badge>,
    },
    { title: "Match", cell: ({ match }) => <Code text={formatMatch(match)} /> },
    { title: "Hits", look: "number", cell: ({ hits }) => formatCount(hits) },
    { title: "Last hit", look: "wide", cell: (breakpoint) => <LastHit breakpoint={breakpoint} /> },
    {
      title: "",
      look: "number",
      cell: ({ name }) => <Button label="Remove" icon="close" look="bare" onClick={remove(name)} />,
    },
  ];
  return (
    <>
      <Form class="toolbar" onSubmit={() => action.run(add)}>
        <span class="dim">Pause on</span>
        <CodeInput
          label="Match to pause on"
          language="match"
          placeholder="Health where hp < 0"
          value={draft}
          onChange={setDraft}
        />
        <Button label="Add" look="primary" disabled={draft.trim() === ""} />
      </Form>
      <Problem error={action.error} onDismiss={action.dismiss} />
      {rows?.length ? (
        <Listing label="Breakpoints" rows={rows} rowKey={({ name }) => name} columns={columns} />
      ) : (
        <Empty title="No breakpoints">
          A running world pauses after the tick in which a match becomes non-empty.
        </Empty>
      )}
    </>
  );
}

import type { VNode } from "preact";
import type { StagedCommand } from "../daemon/results.ts";
import { Chips, EntityList } from "../ui/entities.tsx";
import { type Column, Listing } from "../ui/Listing.tsx";
import { Empty, Verb } from "../ui/messages.tsx";
import { formatAuthor, formatCount, plural, termOf } from "../world/format.ts";
import { useNames, useRead } from "../world/world.ts";

const PERIOD_MS = 250;
const WINDOW = { limit: 500, sample: 4 };

export function Staged(): VNode | null {
  const { value: staged } = useRead((world) => world.call("list_staged", WINDOW), [], PERIOD_MS);
  const { total, commands } = staged ?? { total: 0, commands: [] };
  const names = useNames(commands.flatMap(({ entities, target }) => [...entities, target ?? 0]));
  if (!staged) return null;
  if (total === 0) {
    return (
      <Empty title="Nothing is staged">
        Spawns, despawns and changes of components wait here for the next tick.
      </Empty>
    );
  }

  const subject = (command: StagedCommand): VNode | undefined => {
    const terms = command.component === undefined ? command.components : [termOf(command)];
    return terms && <Chips terms={terms} names={names} />;
  };
  const columns: Column<StagedCommand>[] = [
    { title: "Order", look: "number", cell: ({ index }) => formatCount(index + 1) },
    { title: "Command", cell: ({ op }) => <Verb word={op} /> },
    { title: "Components", cell: subject },
    {
      title: "Entities",
      look: "wide",
      cell: ({ entities, count }) => <EntityList entities={entities} total={count} names={names} />,
    },
    { title: "Sent by", cell: ({ by }) => formatAuthor(by) },
  ];
  return (
    <>
      <Listing label="Staged" rows={commands} rowKey={({ index }) => index} columns={columns} />
      <footer>
        {commands.length < total && `The first ${formatCount(commands.length)} of `}
        {plural(total, "command")} for the next tick
      </footer>
    </>
  );
}

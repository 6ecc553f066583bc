import type { VNode } from "preact";
import { useAction } from "../../daemon/poll.ts";
import type { Entity, JournalEntry } from "../../daemon/results.ts";
import { Switch } from "../../ui/controls.tsx";
import { TermLabel } from "../../ui/entities.tsx";
import { Problem, Verb } from "../../ui/messages.tsx";
import { formatAuthor, formatCount, termOf } from "../../world/format.ts";
import { type Names, useNames, useRead, useWorld } from "../../world/world.ts";

const PERIOD_MS = 500;

function Entry({ entry, names }: { entry: JournalEntry; names: Names }): VNode {
  const { event, by, tick, first_tick, times } = entry;
  return (
    <li>
      <Verb word={event} />
      <span>
        <TermLabel term={termOf(entry)} names={names} /> <span class="dim">by</span>{" "}
        {formatAuthor(by)}
        <small>
          {first_tick === tick ? `tick ${tick}` : `ticks ${first_tick} to ${tick}`}
          {times > 1 && `, ${formatCount(times)} times`}
        </small>
      </span>
    </li>
  );
}

/** Which client or system changed the entity, newest first. */
export function Journal({ entity }: { entity: Entity }): VNode | null {
  const world = useWorld();
  const action = useAction();
  const { value: journal } = useRead(() => world.call("journal", { entity }), [], PERIOD_MS);
  const names = useNames(journal?.entries.flatMap(({ target }) => target ?? []) ?? []);
  if (!journal) return null;
  const turn = (on: boolean): void =>
    action.run(() => world.call(on ? "start_journal" : "stop_journal"));
  return (
    <section class="journal" aria-label="Journal">
      <header>
        <h2>Who changed it</h2>
        <Switch label="Keep a journal" isBare value={journal.on} onChange={turn} />
      </header>
      <Problem error={action.error} onDismiss={action.dismiss} />
      <ol>
        {journal.entries.map((entry, i) => (
          <Entry key={i} entry={entry} names={names} />
        ))}
      </ol>
      <p class="dim">
        {journal.complete_since !== undefined
          ? `The journal is complete from tick ${journal.complete_since}.`
          : "Switch the journal on to see which client or system makes each change."}
      </p>
    </section>
  );
}

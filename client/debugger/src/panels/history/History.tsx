// The diff of the tick in view, beside the checkpoints to go back to.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../../daemon/poll.ts";
import { Button, NameForm, Switch } from "../../ui/controls.tsx";
import { Empty, Problem } from "../../ui/messages.tsx";
import { useWorld } from "../../world/world.ts";
import { Changes, type Span } from "./Changes.tsx";

function Diff(): VNode {
  const world = useWorld();
  const [isToNow, setToNow] = useState(false);
  const { tick, history } = world.description.value;
  const at = world.at.value;
  if (history === 0) {
    return <Empty title="Not recording">Switch on Record, below, to keep the last ticks.</Empty>;
  }
  if (at === undefined && world.isTicking.value) {
    return <Empty title="Recording">Pause, or drag the timeline, to see what changed.</Empty>;
  }
  const span: Span =
    isToNow && at !== undefined ? { from: at, to: undefined } : { from: (at ?? tick) - 1, to: at };
  return (
    <>
      <div class="toolbar">
        <h2 class="spacer">
          Tick {span.from} → {span.to ?? "now"}
        </h2>
        {world.isPast && <Switch label="Compare with now" value={isToNow} onChange={setToNow} />}
      </div>
      {span.from < world.oldestTick ? (
        <Empty title="The recording starts here" />
      ) : (
        <Changes span={span} />
      )}
    </>
  );
}

function Checkpoints(): VNode {
  const world = useWorld();
  const action = useAction();
  const { checkpoints } = world.description.value;
  const save = (name: string): void => action.run(() => world.call("checkpoint", { name }));
  const drop = (name: string): void => action.run(() => world.call("drop_checkpoint", { name }));
  return (
    <aside class="pane" aria-label="Checkpoints">
      <div class="toolbar">
        <NameForm label="Checkpoint name" verb="Save" onSubmit={save} />
      </div>
      <Problem error={action.error} onDismiss={action.dismiss} />
      {checkpoints.length === 0 && <Empty title="No checkpoints">Save the present by name.</Empty>}
      <ul class="scroll">
        {checkpoints.map(({ name, tick }) => (
          <li key={name} class="toolbar">
            <span class="clip spacer">
              {name} <small>tick {tick}</small>
            </span>
            <Button label="Restore" onClick={() => (world.restoring.value = { name })} />
            <Button label="Drop" icon="trash" look="bare" onClick={() => drop(name)} />
          </li>
        ))}
      </ul>
    </aside>
  );
}

export function History(): VNode {
  return (
    <div class="split history">
      <div class="pane">
        <Diff />
      </div>
      <Checkpoints />
    </div>
  );
}

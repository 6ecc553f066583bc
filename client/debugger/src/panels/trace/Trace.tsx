// One tick, step by step: each table made, row moved, last row swapped in and cascade.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction, usePoll } from "../../daemon/poll.ts";
import type { Trace as Recording } from "../../daemon/results.ts";
import { Button } from "../../ui/controls.tsx";
import { Empty, Problem } from "../../ui/messages.tsx";
import { type Names, useWorld } from "../../world/world.ts";
import { Player } from "./Player.tsx";

const PERIOD_MS = 100;

interface WaitingProps {
  onCaptured: (trace: Recording) => Promise<void>;
  onCancel: () => void;
}

/** Polls for the tick that was asked for with `capture_tick`. */
function Waiting({ onCaptured, onCancel }: WaitingProps): VNode {
  const world = useWorld();
  const check = async (): Promise<void> => {
    const trace = await world.call("trace", { captured: true });
    if (trace) await onCaptured(trace);
  };
  const { error } = usePoll(check, [], PERIOD_MS);
  return (
    <Empty title="Waiting for a tick">
      The next one that spawns, despawns, adds or removes something will show here.
      <Problem error={error} />
      <Button label="Cancel" onClick={onCancel} />
    </Empty>
  );
}

export function Trace(): VNode {
  const world = useWorld();
  const action = useAction();
  const [state, setState] = useState<"waiting" | { trace: Recording; names: Names }>();

  // The names are read once, so that those of the entities that die in the tick stay.
  const show = async (trace: Recording): Promise<void> => {
    const mentioned = [...trace.steps, ...trace.tables].flatMap(({ entities }) => entities);
    setState({ trace, names: await world.readNames(mentioned) });
  };
  const preview = async (): Promise<void> => {
    const trace = await world.call("trace", { dt: world.dt });
    if (trace) await show(trace);
  };
  const capture = async (): Promise<void> => {
    await world.call("capture_tick");
    setState("waiting");
  };

  const buttons = (
    <div class="row">
      <Button
        label="Preview the next tick"
        hint="Run the next tick on a copy. The world does not change."
        onClick={() => action.run(preview)}
      />
      <Button
        label="Capture a tick"
        hint="Wait for the next real tick that changes the world's structure"
        onClick={() => action.run(capture)}
      />
    </div>
  );
  return (
    <>
      <Problem error={action.error} onDismiss={action.dismiss} />
      {state === undefined && (
        <Empty title="Step through a tick">
          See each table made, row moved, last row swapped in and cascade, forwards and back.
          {buttons}
        </Empty>
      )}
      {state === "waiting" && <Waiting onCaptured={show} onCancel={() => setState(undefined)} />}
      {typeof state === "object" && <Player key={state.trace} {...state} buttons={buttons} />}
    </>
  );
}

// Record, scrub through the past, and restore or fork from there.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { listWorlds } from "../daemon/connection.ts";
import { useAction } from "../daemon/poll.ts";
import { Button, NameForm, Slider, Switch } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { useShortcuts } from "../ui/hooks.ts";
import { Problem } from "../ui/messages.tsx";
import { formatCount } from "../world/format.ts";
import { type RestorePoint, useWorld } from "../world/world.ts";
import { worldName } from "./worldChoice.ts";

const RECORDED_TICKS = 600;

function RestoreDialog({ point }: { point: RestorePoint }): VNode {
  const world = useWorld();
  const action = useAction();
  const close = (): void => {
    world.restoring.value = undefined;
  };
  const restore = async (): Promise<void> => {
    await world.call("restore", point);
    world.at.value = undefined;
    close();
  };
  const label = "name" in point ? `“${point.name}”` : `tick ${formatCount(point.tick)}`;
  return (
    <Dialog title={`Restore ${label}?`} onClose={close}>
      <p>All that has happened in “{world.name}” since then is undone, for every client.</p>
      <Problem error={action.error} />
      <Button label="Restore" look="danger" onClick={() => action.run(restore)} />
    </Dialog>
  );
}

function ForkDialog({ onClose }: { onClose: () => void }): VNode {
  const world = useWorld();
  const action = useAction();
  const fork = async (to: string): Promise<void> => {
    await world.read("fork_world", { to, lifetime: "memory" });
    await listWorlds();
    worldName.value = to;
  };
  const tick = world.at.value ?? world.description.value.tick;
  return (
    <Dialog title={`Fork from tick ${formatCount(tick)}`} onClose={onClose}>
      <p>The copy lives in memory until the daemon stops. This world stays as it is.</p>
      <NameForm label="New world" verb="Fork" onSubmit={(to) => action.run(() => fork(to))} />
      <Problem error={action.error} />
    </Dialog>
  );
}

export function Timeline(): VNode {
  const world = useWorld();
  const action = useAction();
  const [isForking, setForking] = useState(false);
  const { tick, history } = world.description.value;
  const shown = world.at.value ?? tick;

  const record = (on: boolean): void =>
    action.run(() => world.call("configure_world", { history: on ? RECORDED_TICKS : 0 }));
  const scrub = (to: number): void => action.run(() => world.scrubTo(to));
  const back = (): void => scrub(shown - 1);
  const on = (): void => scrub(shown + 1);
  const toNow = (): void => scrub(Infinity);
  useShortcuts({ "[": back, "]": on, n: toNow });

  return (
    <section class={`toolbar timeline ${world.isPast ? "past" : ""}`} aria-label="Timeline">
      <Switch label="Record" value={history > 0} onChange={record} />
      <Button
        label="Tick back"
        icon="back"
        look="bare"
        disabled={shown <= world.oldestTick}
        onClick={back}
      />
      <Button label="Tick on" icon="forward" look="bare" disabled={!world.isPast} onClick={on} />
      <small>{history > 0 && formatCount(world.oldestTick)}</small>
      <Slider
        label="Tick in view"
        min={world.oldestTick}
        max={tick}
        value={shown}
        onChange={scrub}
      />
      <output aria-live="off">{world.isPast ? `tick ${formatCount(shown)}` : "now"}</output>
      <Problem error={action.error} onDismiss={action.dismiss} />
      <Button label="Back to now" disabled={!world.isPast} onClick={toNow} />
      <Button
        label="Restore…"
        disabled={!world.isPast}
        onClick={() => (world.restoring.value = { tick: shown })}
      />
      <Button label="Fork…" onClick={() => setForking(true)} />
      {world.restoring.value && <RestoreDialog point={world.restoring.value} />}
      {isForking && <ForkDialog onClose={() => setForking(false)} />}
    </section>
  );
}

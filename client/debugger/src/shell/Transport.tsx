// Run, pause and step, beside the world's counters.

import type { VNode } from "preact";
import { worlds } from "../daemon/connection.ts";
import { useAction } from "../daemon/poll.ts";
import { Button, Select } from "../ui/controls.tsx";
import { useShortcuts } from "../ui/hooks.ts";
import { Problem } from "../ui/messages.tsx";
import { formatCount, formatDuration } from "../world/format.ts";
import { panel, useWorld } from "../world/world.ts";

const RATES = [1, 5, 10, 30, 60, 120];

function Counter({ label, value }: { label: string; value: string }): VNode {
  return (
    <span class="counter">
      <small>{label}</small>
      <output aria-label={label} aria-live="off">
        {value}
      </output>
    </span>
  );
}

export function Transport(): VNode {
  const world = useWorld();
  const action = useAction();
  const { tick, entities, hz, stopped_by } = world.description.value;
  const tickNs = worlds.value.find((summary) => summary.world === world.name)?.last_tick_ns ?? 0;
  const isRunning = hz > 0;

  const send = (method: string, params?: object): void => {
    world.at.value = undefined;
    action.run(() => world.call(method, params));
  };
  const toggle = (): void => (isRunning ? send("pause") : send("run", { hz: world.hz.value }));
  const step = (): void => (isRunning ? send("pause") : send("update", { dt: world.dt }));
  const setRate = (choice: string): void => {
    world.hz.value = parseFloat(choice);
    if (isRunning) send("run", { hz: world.hz.value });
  };
  useShortcuts({ " ": toggle, ".": step });

  const rates = [...new Set([...RATES, world.hz.value])].sort((a, b) => a - b);
  return (
    <>
      <div class="row transport">
        <Button
          label={isRunning ? "Pause" : "Run"}
          icon={isRunning ? "pause" : "play"}
          look="primary"
          onClick={toggle}
        />
        <Button label="Step" icon="step" disabled={isRunning} onClick={step} />
        <Select
          label="Rate"
          options={rates.map((rate) => `${rate} Hz`)}
          value={`${world.hz.value} Hz`}
          onChange={setRate}
        />
      </div>
      <Counter label="Tick" value={formatCount(tick)} />
      <Counter label="Entities" value={formatCount(entities)} />
      <Counter label="Tick time" value={formatDuration(tickNs)} />
      {stopped_by !== null && (
        <Button
          label={`Stopped by ${stopped_by}`}
          look="danger"
          onClick={() => (panel.value = "Breakpoints")}
        />
      )}
      <Problem error={action.error} onDismiss={action.dismiss} />
    </>
  );
}

import type { VNode } from "preact";
import { useAction } from "../daemon/poll.ts";
import type { System, Values } from "../daemon/results.ts";
import { Code } from "../ui/Code.tsx";
import { Switch } from "../ui/controls.tsx";
import { Editable } from "../ui/Editable.tsx";
import { Badge, Empty, Meter, Problem } from "../ui/messages.tsx";
import { entityCount, formatDuration } from "../world/format.ts";
import { formatMatch } from "../world/match.ts";
import { toJson } from "../world/values.ts";
import { useRead, useWorld } from "../world/world.ts";

const PERIOD_MS = 500;

interface ArgumentProps {
  name: string;
  value: unknown;
  change: (values: Values) => Promise<unknown>;
}

/** A system's parameter or a global, to edit as JSON. */
function Argument({ name, value, change }: ArgumentProps): VNode {
  const action = useAction();
  return (
    <>
      <div class="field">
        <span class="label">{name}</span>
        <Editable
          label={name}
          brief={toJson(value)}
          exact={() => toJson(value)}
          save={(text) => change({ [name]: JSON.parse(text) as unknown })}
          action={action}
        />
      </div>
      <Problem error={action.error} />
    </>
  );
}

function argumentRows(values: Values, change: ArgumentProps["change"]): VNode[] {
  return Object.entries(values).map(([name, value]) => (
    <Argument key={name} {...{ name, value, change }} />
  ));
}

interface SystemCardProps {
  system: System;
  place: number;
  /** What all the systems took in the last tick. */
  totalNs: number;
}

function SystemCard({ system, place, totalNs }: SystemCardProps): VNode {
  const world = useWorld();
  const action = useAction();
  const { name, enabled, last_ns, runs } = system;
  const configure = (settings: object): Promise<unknown> =>
    world.call("configure_system", { name, ...settings });
  return (
    <section class={`card system ${enabled ? "" : "off"}`} aria-label={name}>
      <header>
        <Badge>{place}</Badge>
        <h3 class="clip">
          {name} <Code text={formatMatch(system.match)} />
        </h3>
        {system.cascade && <Badge>cascade by {system.cascade}</Badge>}
        {system.every > 1 && <Badge>every {system.every} ticks</Badge>}
        <span class="dim">{entityCount(system.last_count)}</span>
        <Meter fraction={last_ns / totalNs}>{formatDuration(last_ns)}</Meter>
        <Switch
          label="Enabled"
          isBare
          value={enabled}
          onChange={(on) => action.run(() => configure({ enabled: on }))}
        />
      </header>
      <pre>
        <Code text={system.code} />
      </pre>
      {argumentRows(system.params, (params) => configure({ params }))}
      <footer class="wrap">
        <span>reads {system.reads.join(", ") || "nothing"}</span>
        <span>writes {system.writes.join(", ") || "nothing"}</span>
        {runs > 0 && <span>mean {formatDuration(system.total_ns / runs)}</span>}
      </footer>
      <Problem error={action.error ?? system.last_refusal} />
    </section>
  );
}

export function Systems(): VNode | null {
  const world = useWorld();
  const { value: systems } = useRead(() => world.call("list_systems"), [], PERIOD_MS);
  const { value: globals = {} } = useRead(() => world.call("get_globals"), [], PERIOD_MS);
  if (!systems) return null;
  const totalNs = systems.reduce((sum, { last_ns }) => sum + last_ns, 0);
  return (
    <div class="scroll systems">
      {systems.length === 0 && <Empty title="No systems">Clients add them with add_system.</Empty>}
      {systems.map((system, i) => (
        <SystemCard key={system.name} system={system} place={i + 1} totalNs={totalNs} />
      ))}
      {Object.keys(globals).length > 0 && (
        <section class="card" aria-label="Globals">
          <header>
            <h3>Globals</h3>
          </header>
          {argumentRows(globals, (values) => world.call("set_globals", { values }))}
        </section>
      )}
    </div>
  );
}

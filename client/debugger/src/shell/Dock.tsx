// The tabbed panels under the scene.

import type { FunctionComponent, VNode } from "preact";
import { Breakpoints } from "../panels/Breakpoints.tsx";
import { Clients } from "../panels/Clients.tsx";
import { History } from "../panels/history/History.tsx";
import { Plots } from "../panels/plots/Plots.tsx";
import { Query } from "../panels/query/Query.tsx";
import { Staged } from "../panels/Staged.tsx";
import { Systems } from "../panels/Systems.tsx";
import { Tables } from "../panels/Tables.tsx";
import { Trace } from "../panels/trace/Trace.tsx";
import { handleKey, useShortcuts } from "../ui/hooks.ts";
import { Badge } from "../ui/messages.tsx";
import { formatCount } from "../world/format.ts";
import { type PanelName, panel, useWorld } from "../world/world.ts";

const PANELS: Record<PanelName, FunctionComponent> = {
  Query,
  Plots,
  Tables,
  Systems,
  Staged,
  Trace,
  History,
  Breakpoints,
  Clients,
};
const NAMES = Object.keys(PANELS) as PanelName[];
/** These gather what could not be read again, so they live on behind the others. */
const KEPT: PanelName[] = ["Plots", "Trace"];

function StagedCount(): VNode | null {
  const { staged } = useWorld().description.value;
  return staged > 0 ? <Badge tone="staged">{formatCount(staged)}</Badge> : null;
}

function open(index: number): void {
  panel.value = NAMES[(index + NAMES.length) % NAMES.length];
  document.getElementById(`tab-${panel.value}`)?.focus();
}

export function Dock(): VNode {
  const index = NAMES.indexOf(panel.value);
  const arrows = { ArrowLeft: () => open(index - 1), ArrowRight: () => open(index + 1) };
  useShortcuts(Object.fromEntries(NAMES.map((_, i) => [i + 1, () => open(i)])));
  return (
    <div class="pane dock">
      <div role="tablist" onKeyDown={(event) => handleKey(event, arrows)}>
        {NAMES.map((name, i) => (
          <button
            key={name}
            id={`tab-${name}`}
            type="button"
            role="tab"
            aria-selected={i === index}
            tabIndex={i === index ? 0 : -1}
            onClick={() => open(i)}
          >
            {name}
            {name === "Staged" && <StagedCount />}
          </button>
        ))}
      </div>
      {NAMES.filter((name) => name === panel.value || KEPT.includes(name)).map((name) => {
        const Panel = PANELS[name];
        return (
          <div
            key={name}
            class="pane"
            role="tabpanel"
            aria-label={name}
            hidden={name !== panel.value}
          >
            <Panel />
          </div>
        );
      })}
    </div>
  );
}

import type { VNode } from "preact";
import { RAMP } from "../../ui/colors.ts";
import { Swatch } from "../../ui/entities.tsx";
import { formatCount, formatNumber } from "../../world/format.ts";
import type { Frame } from "./frame.ts";

const MOST_ENTRIES = 8;

/** What the scene's colours mean, and how much of the world it shows. */
export function Key({ frame: { legend, dots, inView, isSample } }: { frame: Frame }): VNode {
  return (
    <div class="key">
      <output class="dim">
        {isSample && `a sample of ${formatCount(dots.length)}, of `}
        {formatCount(inView)} in view
      </output>
      {legend.kind === "tables" &&
        legend.entries.slice(0, MOST_ENTRIES).map(({ label, color }) => (
          <div key={label} class="row">
            <Swatch color={color} />
            <span class="clip">{label}</span>
          </div>
        ))}
      {legend.kind === "ramp" && legend.min <= legend.max && (
        <div class="ramp" style={{ "--stops": RAMP.join() }}>
          <span>{formatNumber(legend.min)}</span>
          <span>{formatNumber(legend.max)}</span>
        </div>
      )}
    </div>
  );
}

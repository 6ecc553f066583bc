import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { categoryColor } from "../../ui/colors.ts";
import { Swatch } from "../../ui/entities.tsx";
import { type Size, useSize } from "../../ui/hooks.ts";
import { extent, roundTicks } from "../../ui/scale.ts";
import { formatNumber } from "../../world/format.ts";

const MARGIN_PX = { left: 52, right: 18, top: 8, bottom: 22 };

export interface Sample {
  tick: number;
  /** One for each line: a vector has several. */
  values: number[];
}

interface Axis {
  toPixel: (value: number) => number;
  ticks: number[];
}

function axis([low, high]: [number, number], from: number, to: number, gapPx: number): Axis {
  const slack = high > low ? 0 : Math.abs(low) / 10 || 1;
  const [min, max] = [low - slack, high + slack];
  return {
    toPixel: (value) => from + ((value - min) / (max - min)) * (to - from),
    ticks: roundTicks(min, max, Math.max(Math.abs(to - from) / gapPx, 2)),
  };
}

function axesOf(samples: Sample[], { width, height }: Size): [x: Axis, y: Axis] {
  const { left, right, top, bottom } = MARGIN_PX;
  return [
    axis(extent(samples.map(({ tick }) => tick)), left, width - right, 60),
    axis(extent(samples.flatMap(({ values }) => values)), height - bottom, top, 24),
  ];
}

/** The line breaks wherever a value is missing or not finite. */
function pathOf(samples: Sample[], line: number, x: Axis, y: Axis): string {
  const isDrawn = (i: number): boolean => i >= 0 && Number.isFinite(samples[i].values[line]);
  const segments = samples.map(({ tick, values }, i) => {
    const point = `${x.toPixel(tick).toFixed(1)} ${y.toPixel(values[line]).toFixed(1)}`;
    if (!isDrawn(i)) return "";
    return isDrawn(i - 1) ? `L${point}` : `M${point}h0`;
  });
  return segments.join("");
}

interface ChartProps {
  samples: Sample[];
  /** The tick to read out, unless the pointer is over another. By default, the last. */
  markedTick: number | undefined;
}

export function Chart({ samples, markedTick }: ChartProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const size = useSize(frame);
  const [pointerX, setPointerX] = useState<number>();
  const [x, y] = axesOf(samples, size);
  const markX = pointerX ?? (markedTick === undefined ? undefined : x.toPixel(markedTick));
  const marked = samples.findLast(({ tick }) => x.toPixel(tick) <= (markX ?? Infinity));

  return (
    <>
      <output class="wrap">
        {marked?.values.map((value, line) => (
          <span key={line} class="row">
            <Swatch color={categoryColor(line)} />
            {Number.isNaN(value) ? "none" : formatNumber(value)}
          </span>
        ))}
        {marked && <small>tick {marked.tick}</small>}
      </output>
      <div
        ref={frame}
        class="chart"
        onPointerMove={({ offsetX }) => setPointerX(offsetX)}
        onPointerLeave={() => setPointerX(undefined)}
      >
        <svg>
          {y.ticks.map((value) => (
            <g key={value} transform={`translate(${MARGIN_PX.left} ${y.toPixel(value)})`}>
              <line x2={size.width - MARGIN_PX.left - MARGIN_PX.right} />
              <text x={-8} dy="0.35em" text-anchor="end">
                {formatNumber(value)}
              </text>
            </g>
          ))}
          {x.ticks.filter(Number.isInteger).map((tick) => (
            <text key={tick} x={x.toPixel(tick)} y={size.height - 6} text-anchor="middle">
              {tick}
            </text>
          ))}
          {samples.at(-1)?.values.map((_, line) => (
            <path key={line} d={pathOf(samples, line, x, y)} stroke={categoryColor(line)} />
          ))}
          {markX !== undefined && marked && (
            <line class="mark" x1={markX} x2={markX} y2={size.height - MARGIN_PX.bottom} />
          )}
        </svg>
      </div>
    </>
  );
}

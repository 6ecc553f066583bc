import type { Signal } from "@preact/signals";
import type { VNode } from "preact";

const LEAST_PX = 160;
const KEY_STEP_PX = 24;
const KEY_DIRECTIONS: Partial<Record<string, number>> = {
  ArrowLeft: -1,
  ArrowUp: -1,
  ArrowRight: 1,
  ArrowDown: 1,
};

interface SplitterProps {
  label: string;
  /** The side of the window whose pane it resizes. */
  side: "left" | "right" | "bottom";
  size: Signal<number>;
}

export function Splitter({ label, side, size }: SplitterProps): VNode {
  const isHorizontal = side === "bottom";
  const moveBy = (px: number): void => {
    const most = isHorizontal ? innerHeight * 0.8 : innerWidth * 0.4;
    size.value = Math.max(LEAST_PX, Math.min(size.value + (side === "left" ? px : -px), most));
  };
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={isHorizontal ? "horizontal" : "vertical"}
      aria-valuenow={size.value}
      onKeyDown={(event) => moveBy((KEY_DIRECTIONS[event.key] ?? 0) * KEY_STEP_PX)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
        const { x, y } = event.currentTarget.getBoundingClientRect();
        moveBy(isHorizontal ? event.clientY - y : event.clientX - x);
      }}
    />
  );
}

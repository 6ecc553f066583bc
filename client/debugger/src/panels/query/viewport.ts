// Which rows of a long table are in view. Browsers cannot scroll an element as tall as ten million
// rows, so the scroll position stands for a fraction of the rows, and they are drawn on top of it.

import type { RefObject } from "preact";
import { useState } from "preact/hooks";
import { useSize } from "../../ui/hooks.ts";

export const ROW_PX = 26;
const TALLEST_PX = 8_000_000;

export interface Viewport {
  first: number;
  /** How many whole rows fit under the heading. */
  fitting: number;
  /** How far the element must be able to scroll. */
  travelPx: number;
  onScroll: () => void;
  reveal: (row: number) => void;
}

export function useViewport(scroller: RefObject<HTMLElement | null>, total: number): Viewport {
  const [wanted, setWanted] = useState(0);
  const fitting = Math.max(Math.floor(useSize(scroller).height / ROW_PX) - 1, 1);
  const lastFirst = Math.max(total - fitting, 0);
  const travelPx = Math.min(lastFirst * ROW_PX, TALLEST_PX);
  const pxPerRow = travelPx / lastFirst || ROW_PX;
  const first = Math.min(wanted, lastFirst);

  const onScroll = (): void => {
    const top = scroller.current?.scrollTop ?? 0;
    // `reveal` is exact, even where several rows share a pixel.
    if (Math.abs(top - first * pxPerRow) >= 1) setWanted(Math.round(top / pxPerRow));
  };
  const reveal = (row: number): void => {
    const next = Math.max(Math.min(first, row), row - fitting + 1);
    setWanted(next);
    scroller.current?.scrollTo({ top: next * pxPerRow });
  };
  return { first, fitting, travelPx, onScroll, reveal };
}

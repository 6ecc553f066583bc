import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export interface Size {
  width: number;
  height: number;
}

export function useSize(element: RefObject<Element | null>): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => {
      setSize({ width: contentRect.width, height: contentRect.height });
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return size;
}

export type KeyMap = Partial<Record<string, () => void>>;

/** Runs what the map has for the event's key, in place of what the browser would do. */
export function handleKey(event: KeyboardEvent, keys: KeyMap): void {
  const action = keys[event.key];
  if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

/** Keys that work anywhere, unless what has the focus needs them. */
export function useShortcuts(keys: KeyMap): void {
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      const owners = event.key === " " ? "button, input" : "input:not([type=range])";
      const target = event.target as Element;
      if (!target.closest(`${owners}, select, textarea, dialog`)) handleKey(event, keys);
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}

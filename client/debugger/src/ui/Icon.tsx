import type { VNode } from "preact";

// Strokes on a 16 by 16 grid.
const PATHS = {
  back: "M10 3.5 5.5 8l4.5 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  forward: "M6 3.5 10.5 8 6 12.5",
  keyboard: "M1.5 4h13v8h-13zM4.5 6.75h0M8 6.75h0M11.5 6.75h0M5.5 9.5h5",
  link: "M2.5 8h8M7.5 5l3 3-3 3M13.5 3v10",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M4.5 3v10l8.5-5z",
  plus: "M8 3v10M3 8h10",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3",
  step: "M3.5 3.5v9l6.5-4.5zM12.5 3.5v9",
  theme: "M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a5.25 5.25 0 0 0 7 7z",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

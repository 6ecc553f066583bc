// Colours for data. Each is legible on both themes' backgrounds.

const CATEGORIES = [
  "#f28e3c",
  "#4f9cf5",
  "#35b88a",
  "#e8608f",
  "#a07ff0",
  "#d4b020",
  "#2db8cf",
  "#e5604d",
  "#86b83c",
  "#b08968",
];

export const NEUTRAL = "#8a909c";

export function categoryColor(index: number): string {
  return CATEGORIES[index % CATEGORIES.length];
}

const RAMP_STEPS = 32;

/** From blue for the least value, through purple and red, to amber for the greatest. */
export const RAMP = Array.from({ length: RAMP_STEPS }, (_, step) => {
  const fraction = step / (RAMP_STEPS - 1);
  return `oklch(${0.58 + 0.22 * fraction} 0.17 ${255 + 190 * fraction})`;
});

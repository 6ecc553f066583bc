// Fields' values as text, and back. What cannot be read as its type goes to the daemon as it was
// typed, so that the daemon's own message explains it.

import type { Field } from "../daemon/results.ts";
import { parseEntity } from "./format.ts";

const SHOWN_CHARACTERS = 200;
const FLOAT32_DIGITS = 9;

/** JSON, with what it cannot hold spelled as the daemon's own JSON spells it. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_key, part: unknown) => {
    if (part instanceof Uint8Array) return `<${part.length} bytes>`;
    return isJsonLeaf(part) ? part : String(part);
  });
}

function isJsonLeaf(value: unknown): boolean {
  return typeof value === "number" ? Number.isFinite(value) : typeof value !== "bigint";
}

/** Whether editing the value as JSON would keep the parts that the user leaves alone. */
export function survivesJson(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return isJsonLeaf(value);
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && Object.values(value).every(survivesJson);
}

function shortestFloat32(value: number): string {
  for (let digits = 1; digits < FLOAT32_DIGITS; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return String(rounded);
  }
  return String(Number(value.toPrecision(FLOAT32_DIGITS)));
}

/** Short, and of a steady width while it changes. */
function roundedFloat(value: number): string {
  const size = Math.abs(value);
  return size !== 0 && (size < 1e-3 || size >= 1e7) ? value.toExponential(2) : value.toFixed(3);
}

function write(value: unknown, dtype: string, writeFloat: (value: number) => string): string {
  if (dtype === "object") return toJson(value);
  if (Array.isArray(value)) {
    return `[${value.map((part) => write(part, dtype, writeFloat)).join(", ")}]`;
  }
  return dtype.startsWith("float") ? writeFloat(Number(value)) : String(value);
}

/** For reading at a glance. */
export function briefText(value: unknown, dtype: string): string {
  const text = write(value, dtype, roundedFloat);
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

/** For editing: `parseValue` gives the same value back. */
export function exactText(value: unknown, dtype: string): string {
  return write(value, dtype, dtype === "float32" ? shortestFloat32 : String);
}

function parseScalar(text: string): unknown {
  if (/^[-+]?\d+$/.test(text) && !Number.isSafeInteger(Number(text))) {
    const whole = BigInt(text);
    if (whole === BigInt.asIntN(64, whole) || whole === BigInt.asUintN(64, whole)) return whole;
  }
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (/^nan$/i.test(text)) return NaN;
  return text === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

/** Reads a scalar or nested lists of them. The outer brackets may be left out. */
function parseArray(text: string): unknown {
  const quoted = text.replace(/[^[\],\s]+/g, (word) => JSON.stringify(word));
  try {
    const items = JSON.parse(`[${quoted}]`, (_key, part: unknown) =>
      typeof part === "string" ? parseScalar(part) : part,
    ) as unknown[];
    return items.length === 1 ? items[0] : items;
  } catch {
    return text;
  }
}

/** Throws a SyntaxError for an `object` that is not JSON. */
export function parseValue(text: string, { dtype, shape }: Omit<Field, "name">): unknown {
  if (dtype === "str") return text;
  if (dtype === "object") return JSON.parse(text);
  if (shape.length > 0) return parseArray(text);
  return dtype === "entity" ? (parseEntity(text) ?? text.trim()) : parseScalar(text.trim());
}

// Between JavaScript's values and MessagePack's. Integers are numbers wherever that is exact, and
// bigints beyond. The library alone would send large ones as floats and return ids as bigints.
import { Decoder, Encoder, ExtData } from "@msgpack/msgpack";

import { Ids } from "./ids.js";

const LARGE_BYTES = 1 << 16;

function toWire(value: unknown): unknown {
  if (typeof value === "number") {
    const isWide = Number.isSafeInteger(value) && (value >= 2 ** 32 || value < -(2 ** 31));
    return isWide ? BigInt(value) : value;
  }
  if (typeof value === "bigint" && (value >= 2n ** 64n || value < -(2n ** 63n))) {
    throw new RangeError(`${String(value)} does not fit in 64 bits`);
  }
  if (typeof value !== "object" || value === null) {
    return value;
  }
  if (Array.isArray(value)) {
    return value.map(toWire);
  }
  if (ArrayBuffer.isView(value) || value instanceof ExtData || value instanceof Date) {
    return value instanceof Ids ? value.toBytes() : value;
  }
  if ("toJSON" in value && typeof value.toJSON === "function") {
    return toWire((value as { toJSON(): unknown }).toJSON());
  }
  if (Symbol.iterator in value || value instanceof ArrayBuffer) {
    throw new TypeError(`a ${value.constructor.name} cannot be sent; use an array or an object`);
  }
  const entries: Record<string, unknown> = { ...value };
  for (const key in entries) {
    entries[key] = toWire(entries[key]);
  }
  return entries;
}

/** Makes a decoded value one that can be kept. Until then its bins are views of the inbox. */
export function fromWire(value: unknown): unknown {
  if (typeof value === "bigint") {
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
  if (typeof value !== "object" || value === null) {
    return value;
  }
  if (Array.isArray(value)) {
    return value.map(fromWire);
  }
  if (value instanceof Uint8Array) {
    return value.slice();
  }
  const entries = value as Record<string, unknown>;
  for (const key in entries) {
    entries[key] = fromWire(entries[key]);
  }
  return entries;
}

const ENCODING = { useBigInt64: true, ignoreUndefined: true };
let encoder = new Encoder(ENCODING);
const decoder = new Decoder({ useBigInt64: true, mapKeyConverter: String });

/** Requests that wait to be sent together. */
export class Outbox {
  #chunks: Uint8Array[] = [];
  #buffer = new Uint8Array(0);
  #start = 0;
  #end = 0;

  add(msgid: number, method: string, params: object): void {
    const request = encoder.encodeSharedRef([0, msgid, method, [toWire(params)]]);
    if (request.length >= LARGE_BYTES) {
      // The request keeps the encoder's buffer, which saves a copy and lets the memory go.
      this.#closeChunk();
      this.#chunks.push(request);
      encoder = new Encoder(ENCODING);
      return;
    }
    if (request.length > this.#buffer.length - this.#end) {
      this.#closeChunk();
      this.#buffer = new Uint8Array(LARGE_BYTES);
      this.#start = this.#end = 0;
    }
    this.#buffer.set(request, this.#end);
    this.#end += request.length;
  }

  take(): Uint8Array[] {
    this.#closeChunk();
    return this.#chunks.splice(0);
  }

  #closeChunk(): void {
    if (this.#end > this.#start) {
      this.#chunks.push(this.#buffer.subarray(this.#start, this.#end));
      this.#start = this.#end;
    }
  }
}

export function decode(frame: Uint8Array): unknown {
  return decoder.decode(frame);
}

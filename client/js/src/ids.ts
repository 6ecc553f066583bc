/** An entity's id. It is below 2^49, so a number holds it exactly. */
export type Entity = number;

const WORD = 2 ** 32;

/** Entity ids as plain numbers. On the wire they are uint64, and the client converts them. */
export class Ids extends Float64Array {
  static fromBytes(bytes: Uint8Array): Ids {
    const ids = new Ids(bytes.length / 8);
    ids.setBytes(bytes, 0);
    return ids;
  }

  /** Overwrites the ids from `index` on with ids in their wire form. */
  setBytes(bytes: Uint8Array, index: number): void {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let offset = 0; offset < bytes.length; offset += 8) {
      this[index++] = view.getUint32(offset, true) + view.getUint32(offset + 4, true) * WORD;
    }
  }

  toBytes(): Uint8Array {
    const words = new Uint32Array(this.length * 2);
    for (let i = 0; i < this.length; i++) {
      const id = this[i];
      if (!Number.isSafeInteger(id) || id < 0) {
        throw new TypeError(`${String(id)} is not an entity's id`);
      }
      words[2 * i] = id;
      words[2 * i + 1] = id / WORD;
    }
    return new Uint8Array(words.buffer);
  }
}

/** The part of an id that is reused. No two living entities share it. */
export function slotOf(entity: Entity): number {
  return entity >>> 0;
}

// The library's decoder either needs a whole message or takes a promise for each. So an Inbox finds
// where each message ends, looking at every header once however the bytes arrive.

const READ_BYTES = 1 << 18;
const KEPT_BYTES = 1 << 23;

// For each type byte from 0xc0: the bytes of its length, and the bytes that follow it besides.
// prettier-ignore
const LENGTH_BYTES = [0, 0, 0, 0, 1, 2, 4, 1, 2, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 2, 4, 2, 4];
// prettier-ignore
const FIXED_BYTES = [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17, 0, 0, 0, 0, 0, 0, 0];
const FIXMAP = 0x80;
const FIXARRAY = 0x90;
const FIXSTR = 0xa0;
const NIL = 0xc0;
const ARRAY16 = 0xdc;
const MAP16 = 0xde;
const NEGATIVE_FIXINT = 0xe0;

export class Inbox {
  #buffer = new Uint8Array(2 * READ_BYTES);
  #start = 0;
  #end = 0;
  #scanned = 0; // of the message at `start`; it may be beyond what has arrived
  #unread = 1; // values of that message that the scan has not reached

  /** Where to put the bytes that arrive next. The messages given out so far die. */
  room(bytes = READ_BYTES): Uint8Array {
    const pending = this.#end - this.#start;
    if (pending === 0 || this.#buffer.length - this.#end < bytes) {
      const needed = Math.max(pending, this.#scanned) + bytes;
      const kept = this.#buffer.subarray(this.#start, this.#end);
      if (needed > this.#buffer.length || this.#buffer.length > Math.max(KEPT_BYTES, 4 * needed)) {
        this.#buffer = new Uint8Array(2 * needed);
      }
      this.#buffer.set(kept);
      this.#start = 0;
      this.#end = pending;
    }
    return this.#buffer.subarray(this.#end);
  }

  commit(bytes: number): void {
    this.#end += bytes;
  }

  /** The next message, if all of it is here. */
  next(): Uint8Array | undefined {
    this.#scan();
    const end = this.#start + this.#scanned;
    if (this.#unread > 0 || end > this.#end) {
      return undefined;
    }
    const message = this.#buffer.subarray(this.#start, end);
    this.#start = end;
    this.#scanned = 0;
    this.#unread = 1;
    return message;
  }

  #scan(): void {
    const buffer = this.#buffer;
    let at = this.#start + this.#scanned;
    let unread = this.#unread;
    for (; unread > 0 && at < this.#end; unread--, at++) {
      const type = buffer[at];
      if (type < FIXMAP || type >= NEGATIVE_FIXINT) {
        continue;
      } else if (type < FIXSTR) {
        unread += type < FIXARRAY ? 2 * (type - FIXMAP) : type - FIXARRAY;
      } else if (type < NIL) {
        at += type - FIXSTR;
      } else if (at + LENGTH_BYTES[type - NIL] >= this.#end) {
        break;
      } else {
        let length = 0;
        for (let left = LENGTH_BYTES[type - NIL]; left > 0; left--) {
          length = length * 256 + buffer[++at];
        }
        at += type < ARRAY16 ? length + FIXED_BYTES[type - NIL] : 0;
        unread += type < ARRAY16 ? 0 : type < MAP16 ? length : 2 * length;
      }
    }
    this.#scanned = at - this.#start;
    this.#unread = unread;
  }
}

import { decode, fromWire, Outbox } from "./codec.js";
import { EcsdError } from "./error.js";
import { Inbox } from "./inbox.js";
import type { Dialer, Link } from "./link.js";

const RESPONSE = 1;

/** The contents of a notification. Like a result, they are valid only during the callback. */
export type Notice = Record<string, unknown>;

export interface Request {
  /** For the notifications that come ahead of the response. */
  notify?(notice: Notice): void;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

export interface Subscriber {
  notify(notice: Notice): void;
  end(error: Error): void;
}

interface Waiting {
  request: Request;
  next?: Waiting;
}

type WireError = ConstructorParameters<typeof EcsdError>;

/** One socket's conversation. Requests made in one turn of the event loop go out in one write. */
export class Connection {
  readonly subscribers = new Map<number, Subscriber>();
  /** Why it closed, once it has. */
  error?: Error;
  readonly #link: Link;
  readonly #inbox = new Inbox();
  readonly #outbox = new Outbox();
  #first?: Waiting; // replies come in the order of their requests
  #last?: Waiting;
  #msgid = 0;
  #willFlush = false;

  constructor(dial: Dialer) {
    this.#link = dial({
      room: (bytes) => this.#inbox.room(bytes),
      received: (bytes) => {
        this.#inbox.commit(bytes);
        this.#dispatchAll();
      },
      closed: (reason) => {
        this.close(new EcsdError("connection", reason));
      },
    });
  }

  send(method: string, params: object, request: Request): void {
    if (this.error) {
      request.reject(this.error);
      return;
    }
    this.#msgid = (this.#msgid + 1) & 0xffffff;
    this.#outbox.add(this.#msgid, method, params);
    const waiting = { request };
    if (this.#last) {
      this.#last.next = waiting;
    }
    this.#first ??= waiting;
    this.#last = waiting;
    if (!this.#willFlush) {
      this.#willFlush = true;
      void Promise.resolve().then(this.#flush);
    }
  }

  call(method: string, params: object): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.send(method, params, {
        resolve: (result) => {
          resolve(fromWire(result));
        },
        reject,
      });
    });
  }

  /** Holds back the reply that is arriving, unless another request is waiting behind it. */
  pause(): void {
    if (this.#first === this.#last) {
      this.#link.setReading?.(false);
    }
  }

  resume(): void {
    this.#link.setReading?.(true);
  }

  close(error: Error): void {
    if (this.error) {
      return;
    }
    this.error = error;
    this.#link.close();
    while (this.#first) {
      this.#shift()?.reject(error);
    }
    for (const subscriber of this.subscribers.values()) {
      subscriber.end(error);
    }
    this.subscribers.clear();
  }

  readonly #flush = (): void => {
    this.#willFlush = false;
    if (!this.error) {
      this.#link.write(this.#outbox.take());
      this.resume();
    }
  };

  #shift(): Request | undefined {
    const first = this.#first;
    this.#first = first?.next;
    this.#last = this.#first && this.#last;
    return first?.request;
  }

  #dispatchAll(): void {
    try {
      for (let frame; !this.error && (frame = this.#inbox.next());) {
        this.#dispatch(decode(frame) as unknown[]);
      }
    } catch (problem) {
      this.close(new EcsdError("bad_value", `a message could not be read: ${String(problem)}`));
    }
  }

  #dispatch(message: unknown[]): void {
    if (!Array.isArray(message)) {
      throw new Error("it is not MessagePack-RPC; is this the daemon's HTTP port?");
    } else if (message[0] !== RESPONSE) {
      this.#notify(message[1], (message[2] as Notice[])[0]);
    } else if (message[2] === null) {
      // It stays first until it is settled, so that a failure in between still rejects it.
      this.#first?.request.resolve(message[3]);
      this.#shift();
    } else {
      this.#shift()?.reject(new EcsdError(...(message[2] as WireError)));
    }
  }

  #notify(name: unknown, notice: Notice): void {
    if ("request" in notice) {
      this.#first?.request.notify?.(notice);
      return;
    }
    const id = Number(notice.subscription);
    const subscriber = this.subscribers.get(id);
    if (name === "ended") {
      this.subscribers.delete(id);
      subscriber?.end(new EcsdError(...(notice.error as WireError)));
    } else {
      subscriber?.notify(notice);
    }
  }
}

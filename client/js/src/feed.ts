export interface FeedSource {
  /** The consumer took an item. */
  taken(): void;
  /** The consumer wants no more. */
  cancel(): void;
}

/** Items that are pushed as they arrive, for one `for await` loop. Leaving the loop closes it. */
export class Feed<Item> implements AsyncIterable<Item> {
  readonly #items: Item[] = [];
  readonly #source: FeedSource;
  #end?: { error?: Error };
  #wake?: () => void;

  constructor(source: FeedSource) {
    this.#source = source;
  }

  /** How many items have arrived and not been taken. */
  get backlog(): number {
    return this.#items.length;
  }

  push(item: Item): void {
    if (!this.#end) {
      this.#items.push(item);
      this.#wake?.();
    }
  }

  /** The loop ends, or throws the error, after the items that have arrived. */
  end(error?: Error): void {
    this.#end ??= { error };
    this.#wake?.();
  }

  /** Ends the loop now. */
  close(): void {
    if (!this.#end) {
      this.#source.cancel();
    }
    this.#items.length = 0;
    this.#end = {};
    this.#wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item, void> {
    try {
      while (this.#items.length > 0 || !this.#end) {
        const item = this.#items.shift();
        if (item === undefined) {
          await new Promise<void>((resolve) => (this.#wake = resolve));
        } else {
          this.#source.taken();
          yield item;
        }
      }
      if (this.#end.error) {
        throw this.#end.error;
      }
    } finally {
      this.close();
    }
  }
}

// Panels pull what they show, and only what is in view. A pull costs the daemon nothing between
// requests, works the same for a past tick, and cannot outrun a slow page.

import { signal } from "@preact/signals";
import { EcsdError } from "ecsd";
import { useEffect, useRef, useState } from "preact/hooks";
import { status } from "./connection.ts";

/** After a read, a poller rests this many times as long, so a costly panel slows only itself. */
const REST_FACTOR = 5;

const revision = signal(0);

/** Makes every panel read again now. */
export function refresh(): void {
  revision.value++;
}

/** Repeats a task, never overlapping it, while the page is visible and the daemon is there. */
class Poller {
  #timer: number | undefined;
  #isBusy = false;
  #isOutdated = false;
  #isStopped = false;
  readonly #task: () => Promise<number>;

  /** The task resolves to the time until its next run, in milliseconds. */
  constructor(task: () => Promise<number>) {
    this.#task = task;
  }

  readonly wake = (): void => {
    clearTimeout(this.#timer);
    this.#isOutdated = this.#isBusy;
    if (this.#isBusy || this.#isStopped || document.hidden || status.peek() !== "online") return;
    void this.#run();
  };

  readonly stop = (): void => {
    clearTimeout(this.#timer);
    this.#isStopped = true;
  };

  async #run(): Promise<void> {
    this.#isBusy = true;
    const start = performance.now();
    const periodMs = await this.#task();
    const restMs = Math.max(periodMs, (performance.now() - start) * REST_FACTOR);
    this.#isBusy = false;
    this.#timer = window.setTimeout(this.wake, this.#isOutdated ? 0 : restMs);
  }
}

document.addEventListener("visibilitychange", refresh);

export interface Polled<T> {
  /** The last answer that came, kept through later failures. */
  value?: T;
  error?: EcsdError;
}

/** Calls `read` about every `periodMs`, and at once when one of `inputs` changes. */
export function usePoll<T>(read: () => Promise<T>, inputs: unknown[], periodMs: number): Polled<T> {
  const [polled, setPolled] = useState<Polled<T>>({});
  const latest = useRef({ read, periodMs });
  latest.current = { read, periodMs };

  const [poller] = useState(
    () =>
      new Poller(async () => {
        try {
          setPolled({ value: await latest.current.read() });
        } catch (error) {
          // A lost connection is the whole page's news, not a panel's.
          if (!(error instanceof EcsdError)) reportError(error);
          else if (error.code !== "connection") setPolled((last) => ({ ...last, error }));
        }
        return latest.current.periodMs;
      }),
  );
  useEffect(poller.wake, [...inputs, periodMs, revision.value, status.value]);
  useEffect(() => poller.stop, []);
  return polled;
}

export interface Action {
  /** Runs the work, then refreshes the panels. A failure becomes `error`. */
  run: (work: () => Promise<unknown>) => void;
  error: Error | undefined;
  dismiss: () => void;
}

/** For what the user does, as opposed to what a panel reads. */
export function useAction(): Action {
  const [error, setError] = useState<Error>();
  const dismiss = (): void => {
    setError(undefined);
  };
  const run = (work: () => Promise<unknown>): void => {
    Promise.resolve().then(work).then(dismiss, setError).finally(refresh);
  };
  return { run, error, dismiss };
}

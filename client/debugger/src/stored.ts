import { type Signal, signal } from "@preact/signals";

/** A signal whose value outlives the page. */
export function stored<T>(key: string, initial: T, storage = localStorage): Signal<T> {
  const text = storage.getItem(key);
  const setting = signal(text === null ? initial : (JSON.parse(text) as T));
  setting.subscribe((value) => {
    storage.setItem(key, JSON.stringify(value));
  });
  return setting;
}

import { useLayoutEffect, useState } from "preact/hooks";

/** A value that any part of the page may set, and that redraws the parts which use it. */
export class Store<Value> {
  readonly #listeners = new Set<(box: { value: Value }) => void>();
  #value: Value;

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    this.#value = value;
    for (const listener of this.#listeners) listener({ value });
  }

  subscribe(listener: (box: { value: Value }) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, redraw] = useState({ value: store.value });
  useLayoutEffect(() => store.subscribe(redraw), [store]);
  return store.value;
}

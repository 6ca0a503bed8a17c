import { OutboxError } from "@outbox/client";
import { useEffect, useState } from "preact/hooks";
import { changes, get } from "./api.ts";
import { useStore } from "./store.ts";

export interface Live<Data> {
  /** The last answer, which may be old if `error` is set. */
  data?: Data;
  error?: unknown;
  /** When the last answer came. */
  at?: number;
}

/** An answer that takes longer than this is treated as none, so that a silent API cannot leave the page green. */
const patienceMs = 5000;

/**
 * Loads, and keeps loading while the page is in view. `key` names what is loaded.
 * `load` may show a first part of its answer early, and should stop when that returns false.
 */
export function useLoader<Data>(
  key: string,
  load: (showEarly: (data: Data) => boolean) => Promise<Data>,
  everyMs = 2000,
): Live<Data> {
  const [state, setState] = useState<Live<Data> & { key?: string }>({});
  const changeCount = useStore(changes);
  useEffect(() => {
    let current = true;
    let loading = false;
    let next: ReturnType<typeof setTimeout> | undefined;
    const update = (fields: Live<Data>): void => {
      if (current) setState((old) => ({ ...(old.key === key && old), ...fields, key }));
    };
    const poll = async (): Promise<void> => {
      clearTimeout(next);
      if (loading) return;
      loading = true;
      const began = performance.now();
      const overdue = setTimeout(() => update({ error: new Error("No answer") }), patienceMs);
      try {
        const data = await load((early) => {
          if (current) setState((old) => (old.key === key && old.at ? old : { key, data: early }));
          return current;
        });
        update({ data, error: undefined, at: Date.now() });
      } catch (error) {
        update({ error });
      }
      clearTimeout(overdue);
      loading = false;
      // A slow query is asked less often, so that open pages do not crowd out the senders.
      const restMs = Math.max(everyMs, Math.min(5000, 10 * (performance.now() - began)));
      if (current) next = setTimeout(pollIfSeen, restMs);
    };
    const pollIfSeen = (): void => void (document.hidden || poll());
    void poll();
    document.addEventListener("visibilitychange", pollIfSeen);
    return () => {
      current = false;
      clearTimeout(next);
      document.removeEventListener("visibilitychange", pollIfSeen);
    };
  }, [key, changeCount]);
  return state.key === key ? state : {};
}

export function useLive<Data>(path: string, query?: object, everyMs?: number): Live<Data> {
  return useLoader(path + JSON.stringify(query), () => get<Data>(path, query), everyMs);
}

/** True if the API turned the request down, rather than failing to answer. */
export function wasRefused({ error }: Live<unknown>): boolean {
  return error instanceof OutboxError;
}

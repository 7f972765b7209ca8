import { useEffect, useState } from 'preact/hooks';

export interface Load<Value> {
  /** The last answer. It stays while a newer one is on its way, and if that fails. */
  value: Value | undefined;
  error: Error | undefined;
}

/** How often to ask again, for what changes by itself. A hidden tab never asks. */
export const LIVE_MS = 5000;
export const STEADY_MS = 15_000;
export const SLOW_MS = 60_000;

const REFRESH = 'bursar-refresh';

/** Loads everything on the page again, as after a write. */
export const refresh = (): void => void dispatchEvent(new Event(REFRESH));

/** Loads when `inputs` change, on `refresh`, on coming back to the tab, and `everyMs` after each answer. */
export function useLoad<Value>(load: () => Promise<Value>, inputs: unknown[], everyMs?: number): Load<Value> {
  const about = JSON.stringify(inputs);
  const [state, setState] = useState<Partial<Load<Value>> & { about?: string }>({});

  useEffect(() => {
    let latest = 0;
    let timer: number | undefined;

    async function ask(): Promise<void> {
      clearTimeout(timer);
      const turn = ++latest;
      const outcome = await load().then(
        (value) => ({ value, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (turn !== latest) return;
      setState((before) => ({ ...(before.about === about && before), ...outcome, about }));
      if (everyMs) timer = window.setTimeout(askIfVisible, everyMs);
    }
    const askIfVisible = (): void => void (document.hidden || ask());

    const listening = new AbortController();
    addEventListener(REFRESH, ask, { signal: listening.signal });
    addEventListener('visibilitychange', askIfVisible, { signal: listening.signal });
    void ask();
    return () => {
      latest++;
      clearTimeout(timer);
      listening.abort();
    };
  }, [about, everyMs]);

  const { value, error } = state.about === about ? state : {};
  return { value, error };
}

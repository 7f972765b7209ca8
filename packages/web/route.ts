import { useEffect, useState } from 'preact/hooks';

/** Follows something outside Preact that announces its changes on the window. */
export function useWindowValue<Value>(event: string, read: () => Value): Value {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = (): void => setValue(read());
    update();
    addEventListener(event, update);
    return () => removeEventListener(event, update);
  }, [event]);
  return value;
}

/** The parts of `#/courses/aml/people`. They are tags and fixed words, so none needs escaping. */
export const useRoute = (): string[] =>
  useWindowValue('hashchange', () => location.hash)
    .split('/')
    .slice(1)
    .filter(Boolean);

export const hrefOf = (...parts: string[]): string => `#/${parts.join('/')}`;

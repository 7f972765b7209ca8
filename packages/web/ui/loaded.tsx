import type { ComponentChildren, VNode } from 'preact';
import { type Load, refresh } from '../api/use-load.ts';
import { Notice } from './basics.tsx';

interface LoadedProps<Value> {
  from: Load<Value>;
  children: (value: Value) => ComponentChildren;
}

/** Shows a placeholder, then the content. If a later load fails, the content stays, marked as old. */
export const Loaded = <Value,>({ from: { value, error }, children }: LoadedProps<Value>): VNode => (
  <>
    {error && (
      <Notice tone={value === undefined ? 'bad' : 'warn'}>
        <div class="heading">
          <span>
            {value !== undefined && 'This may be out of date. '}
            {error.message}
          </span>
          <button type="button" onClick={refresh}>
            Try again
          </button>
        </div>
      </Notice>
    )}
    {value !== undefined && children(value)}
    {value === undefined && !error && <div class="loading" role="status" aria-label="Loading" />}
  </>
);

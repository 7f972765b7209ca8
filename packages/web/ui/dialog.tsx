import { Fragment, type VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Parent } from './basics.tsx';

export interface Closable {
  onClose(): void;
}

/** Open for as long as it is rendered. The browser keeps the focus inside, and gives it back at the end. */
export function Dialog({ title, onClose, children }: { title: string } & Closable & Parent): VNode {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <div class="stack">
        <div class="heading">
          <h2 id={id}>{title}</h2>
          <button type="button" class="quiet" onClick={onClose}>
            Close
          </button>
        </div>
        {children}
      </div>
    </dialog>
  );
}

export type OpenDialog = (render: (onClose: () => void) => VNode) => void;

/** A place for one dialog at a time, and the way to open one there. */
export function useDialog(): [VNode | undefined, OpenDialog] {
  const [dialog, setDialog] = useState<VNode>();
  function open(render: Parameters<OpenDialog>[0]): void {
    // A dialog that gave way to another still reports its closing, which must not close its successor.
    const close = (): void => setDialog((shown) => (shown === opened ? undefined : shown));
    // The report comes late. Without a key of its own, a dialog opened before it would take over the closed element.
    const opened = <Fragment key={Symbol()}>{render(close)}</Fragment>;
    setDialog(opened);
  }
  return [dialog, open];
}

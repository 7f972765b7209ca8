import { createContext, type VNode } from 'preact';
import { useContext, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ApiError } from '../api/client.ts';
import { refresh } from '../api/use-load.ts';
import { Notice, type Parent } from './basics.tsx';
import { type Closable, Dialog } from './dialog.tsx';

/** What a form's field holds, trimmed. An empty or absent one is undefined. */
export type Values = (name: string) => string | undefined;

/** The names in a field that lists some, however they are separated. */
export const namesIn = (text: string | undefined): string[] | undefined => text?.split(/[\s,;]+/).filter(Boolean);

interface FormProps extends Parent {
  /** What the button says. */
  action: string;
  /** `once` stays the same while the values do, so that sending again after a lost answer repeats nothing. */
  onSubmit(values: Values, once: { 'idempotency-key': string }): Promise<unknown>;
}

/** The last refusal's findings by path. Fields are named after the API's paths, so each finds its own. */
const Findings = createContext<{ path: string; message: string }[]>([]);

export function Form({ action, onSubmit, children }: FormProps): VNode {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  const key = useRef<string | undefined>(undefined);
  const form = useRef<HTMLFormElement>(null);
  // In a dialog, the form is what one came for. The dialog may be open already, or about to open.
  useLayoutEffect(() => {
    const first = form.current?.querySelector<HTMLElement>('dialog :is(input, select, textarea)');
    first?.toggleAttribute('autofocus', true);
    first?.focus();
  }, []);
  const forgetKey = (): void => {
    key.current = undefined;
  };

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (isBusy) return;
    const data = new FormData(event.currentTarget as HTMLFormElement);
    key.current ??= crypto.getRandomValues(new Uint32Array(4)).join('-');
    setBusy(true);
    setError(undefined);
    try {
      await onSubmit((name) => data.get(name)?.toString().trim() || undefined, { 'idempotency-key': key.current });
      forgetKey();
      refresh();
    } catch (failure) {
      setError(failure as Error);
    } finally {
      setBusy(false);
    }
  }

  return (
    <form ref={form} class="stack" onSubmit={submit} onInput={forgetKey} aria-busy={isBusy}>
      <Findings.Provider value={(error instanceof ApiError && error.problem.errors) || []}>
        {children}
      </Findings.Provider>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <div>
        <button type="submit" class="primary" aria-disabled={isBusy}>
          {action}
        </button>
      </div>
    </form>
  );
}

/** A form in a dialog, which closes once the form has succeeded. */
export const FormDialog = ({ title, onClose, onSubmit, ...form }: { title: string } & Closable & FormProps): VNode => (
  <Dialog title={title} onClose={onClose}>
    <Form {...form} onSubmit={(values, once) => onSubmit(values, once).then(onClose)} />
  </Dialog>
);

interface FieldProps {
  name: string;
  label: string;
  hint?: string;
  required?: boolean;
  initial?: string;
  placeholder?: string;
  /** Makes it a list to choose from: labels by value. */
  options?: [value: string, label: string][];
  type?: 'text' | 'number' | 'date' | 'datetime-local' | 'lines';
  min?: number;
  max?: number;
  step?: number | 'any';
  onChange?(value: string): void;
}

export function Field({ label, hint, initial, options, type = 'text', onChange, ...rest }: FieldProps): VNode {
  const id = useId();
  const finding = useContext(Findings).find(({ path }) => path === rest.name || path.startsWith(`${rest.name}[`));
  const field = useRef<HTMLDivElement>(null);
  // Fields are drawn after their form, so it falls to them to lead to the first wrong one.
  useLayoutEffect(() => {
    if (finding) field.current?.closest('form')?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  }, [finding]);
  const control = {
    ...rest,
    id,
    'aria-invalid': finding !== undefined,
    'aria-describedby': finding || hint ? `${id}-hint` : undefined,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange?.(currentTarget.value),
  };

  function input(): VNode {
    if (type === 'lines') return <textarea {...control} rows={3} defaultValue={initial} />;
    if (!options) return <input {...control} type={type as 'text'} defaultValue={initial} autocomplete="off" />;
    return (
      <select {...control}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    );
  }

  return (
    <div ref={field} class="field">
      <label for={id}>{label}</label>
      {input()}
      {(finding || hint) && (
        <small id={`${id}-hint`} class={finding && 'wrong'}>
          {finding ? `This ${finding.message}.` : hint}
        </small>
      )}
    </div>
  );
}

interface ChoiceProps extends Parent {
  name?: string;
  hint?: string;
  required?: boolean;
  checked?: boolean;
  onChange?(checked: boolean): void;
}

export const Choice = ({ hint, onChange, children, ...input }: ChoiceProps): VNode => (
  <label class="choice">
    <input type="checkbox" {...input} onChange={({ currentTarget }) => onChange?.(currentTarget.checked)} />
    <span>
      {children}
      {hint && <small>{hint}</small>}
    </span>
  </label>
);

/** A button that does something at once, and shows a failure beside itself. */
export function ActionButton({ onClick, children }: { onClick(): Promise<unknown> } & Parent): VNode {
  const [error, setError] = useState<Error>();
  return (
    <>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <button type="button" onClick={() => onClick().then(() => setError(undefined), setError)}>
        {children}
      </button>
    </>
  );
}

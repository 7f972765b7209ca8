import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RosterWritten } from '#api/accounts/rosters.ts';
import { count, plural } from '../format.ts';
import { Card, Notice } from '../ui/basics.tsx';
import { Field, Form } from '../ui/form.tsx';
import type { PartProps } from './part.ts';
import { RosterPreview, type Upload } from './roster-preview.tsx';

function DropZone({ onFile }: { onFile(file: File): void }): VNode {
  const [isOver, setOver] = useState(false);
  const take = (files: FileList | null | undefined): void => void (files?.[0] && onFile(files[0]));
  return (
    <label
      class="drop-zone"
      data-over={isOver}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        take(event.dataTransfer?.files);
      }}
    >
      <strong>Drop a roster here, or choose a file</strong>
      <small>CSV, Excel or a plain list, just as you exported it</small>
      <input
        type="file"
        class="unseen"
        onChange={({ currentTarget }) => {
          take(currentTarget.files);
          // Choosing the same file again, after correcting it, must count as a change.
          currentTarget.value = '';
        }}
      />
    </label>
  );
}

export function Roster({ course: { tag } }: PartProps): VNode {
  const [step, setStep] = useState<{ upload?: Upload; applied?: RosterWritten; error?: Error }>({});
  const read = (name: string, content: Blob): Promise<void> =>
    content.arrayBuffer().then(
      (buffer) => setStep({ upload: { id: performance.now(), name, bytes: new Uint8Array(buffer) } }),
      () => setStep({ error: new Error(`${name} could not be read. Choose a file, not a folder.`) }),
    );
  const { upload, applied, error } = step;
  return (
    <>
      <Card title="Add students">
        <DropZone onFile={(file) => read(file.name, file)} />
        <details>
          <summary>Type or paste them instead</summary>
          <Form action="Preview" onSubmit={(value) => read('your list', new Blob([value('list') ?? '']))}>
            <Field name="list" label="Logins or mail addresses" type="lines" required />
          </Form>
        </details>
        {error && <Notice tone="bad">{error.message}</Notice>}
        {applied && (
          <Notice tone="good">
            Added {plural(applied.added.length, 'student')} and removed {count(applied.removed.length)}.
          </Notice>
        )}
      </Card>
      {upload && (
        <RosterPreview key={upload.id} tag={tag} upload={upload} onApplied={(done) => setStep({ applied: done })} />
      )}
    </>
  );
}

import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type InputOf, type Item, type ListKey, listPage } from '../api/client.ts';
import { useLoad } from '../api/use-load.ts';
import { count } from '../format.ts';
import { Empty } from './basics.tsx';
import { Loaded } from './loaded.tsx';

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  /** `name` keeps some width beside long text. `brief` never wraps. `actions` has a title only for screen readers. */
  kind?: 'name' | 'number' | 'brief' | 'actions';
  /** Left out on a phone. */
  wideOnly?: true;
}

interface Layout<Row> {
  label: string;
  columns: Column<Row>[];
  /** What to say when there are no rows. */
  empty: string;
  pageSize?: number;
  /** Where rows come and go, this keeps the focus on the same one. */
  keyOf?(row: Row): string | number;
}

const PAGE_SIZE = 10;

const classOf = ({ kind, wideOnly }: Column<never>): string => `${kind ?? ''} ${wideOnly ? 'wide-only' : ''}`;

function Rows<Row>({ label, columns, empty, rows, keyOf }: Layout<Row> & { rows: Row[] }): VNode {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.title} scope="col" class={classOf(column)}>
              <span class={column.kind === 'actions' ? 'unseen' : undefined}>{column.title}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={keyOf?.(row) ?? index}>
            {columns.map((column) => (
              <td key={column.title} class={classOf(column)}>
                {column.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface PagerProps {
  position: string;
  onBack?: (() => void) | false;
  onNext?: (() => void) | false;
}

const Pager = ({ position, onBack, onNext }: PagerProps): VNode | null =>
  onBack || onNext ? (
    <div class="heading">
      <small role="status">{position}</small>
      <div class="row">
        <button type="button" class="quiet" aria-disabled={!onBack} onClick={onBack || undefined}>
          Previous
        </button>
        <button type="button" class="quiet" aria-disabled={!onNext} onClick={onNext || undefined}>
          Next
        </button>
      </div>
    </div>
  ) : null;

/** Rows that are all at hand. Only one page of them is drawn, however many there are. */
export function Table<Row>({ rows, pageSize = PAGE_SIZE, ...layout }: Layout<Row> & { rows: Row[] }): VNode {
  const [wanted, setPage] = useState(0);
  const page = Math.max(0, Math.min(wanted, Math.ceil(rows.length / pageSize) - 1));
  const [from, to] = [page * pageSize, Math.min(rows.length, (page + 1) * pageSize)];
  return (
    <>
      <Rows {...layout} rows={rows.slice(from, to)} />
      <Pager
        position={`${count(from + 1)} to ${count(to)} of ${count(rows.length)}`}
        onBack={page > 0 && (() => setPage(page - 1))}
        onNext={to < rows.length && (() => setPage(page + 1))}
      />
    </>
  );
}

interface ListTableProps<Key extends ListKey> extends Layout<Item<Key>> {
  list: Key;
  input?: InputOf<Key>;
  everyMs?: number;
}

/** One of the API's lists, fetched a page at a time. */
export function ListTable<Key extends ListKey>({ list, input, everyMs, ...layout }: ListTableProps<Key>): VNode {
  const about = JSON.stringify(input);
  const [trail, setTrail] = useState({ about, cursors: [] as string[] });
  const cursors = trail.about === about ? trail.cursors : [];
  const page = { limit: layout.pageSize ?? PAGE_SIZE, cursor: cursors.at(-1) };
  const load = useLoad(() => listPage(list, input, page), [list, input, page], everyMs);
  const next = load.value?.next;
  return (
    <>
      <Loaded from={load}>{({ items }) => <Rows {...layout} rows={items} />}</Loaded>
      <Pager
        position={`Page ${cursors.length + 1}`}
        onBack={cursors.length > 0 && (() => setTrail({ about, cursors: cursors.slice(0, -1) }))}
        onNext={!!next && (() => setTrail({ about, cursors: [...cursors, next] }))}
      />
    </>
  );
}

/** A row's button. `about` completes its name for a screen reader, which does not see the row. */
export const RowAction = ({ label, about, onClick }: { label: string; about: string; onClick(): void }): VNode => (
  <button type="button" class="quiet" aria-label={`${label} ${about}`} onClick={onClick}>
    {label}
  </button>
);

/** A cell's value, with a quieter line below it. */
export const TwoLines = ({ top, below }: { top: ComponentChildren; below: ComponentChildren }): VNode => (
  <>
    {top}
    {below && <small>{below}</small>}
  </>
);

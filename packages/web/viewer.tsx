import { createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { formatLocal } from '#policy/local-time.ts';
import type { Answer } from './api/client.ts';
import { day } from './format.ts';

/** Who is looking, and at which site. */
export interface Viewer {
  me: Answer<'GET /v1/me'>;
  site: Answer<'GET /v1/site/offer'>;
  isAdmin: boolean;
}

export const ViewerContext = createContext<Viewer | undefined>(undefined);

export const useViewer = (): Viewer => useContext(ViewerContext) as Viewer;

/** An instant on the site's clock, since that is the clock of sweeps, labs and the API's own sentences. */
export function When({ at }: { at: string }): VNode {
  const { timezone } = useViewer().site;
  const [date = '', time] = formatLocal(new Date(at), timezone).split(' ');
  const today = formatLocal(new Date(), timezone);
  const year = date.slice(0, 4);
  const dayName = today.startsWith(date) ? 'today' : `${day(date)}${today.startsWith(year) ? '' : ` ${year}`}`;
  return (
    <time dateTime={at} title={`${date} ${time} ${timezone}`}>
      {dayName} {time}
    </time>
  );
}

/** The end of a line of facts, if there is an end. */
export const Until = ({ at }: { at: string | null }): VNode | null =>
  at === null ? null : (
    <>
      {' · until '}
      <When at={at} />
    </>
  );

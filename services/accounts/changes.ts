import type { StateChange } from '#api/events.ts';
import { storeState } from '#shared/db/state-tables.ts';
import { auditEntry, type Deed, publish } from '#shared/events/outbox.ts';
import type { Origin } from '#shared/http/caller.ts';
import type { Db } from './tables.ts';

/** How long a write waits for the other services before it answers 202. */
export const DELIVERY_WAIT_MS = 5000;

export const courseSubject = (courseId: number): string => `course:${courseId}`;

export async function recordDeed(trx: Db, origin: Origin, deed: Deed): Promise<void> {
  await trx.insertInto('audit').values(auditEntry(origin, deed)).execute();
}

/** Stores changed rows, publishes them under `subject`, and records who did it. */
export async function commitChange(
  trx: Db,
  change: Pick<StateChange, 'site'> & Partial<StateChange>,
  { origin, subject, deed }: { origin: Origin; subject: string; deed: Deed },
): Promise<void> {
  const whole: StateChange = { siteChanged: false, courses: [], teams: [], people: [], members: [], ...change };
  await storeState(trx, whole);
  await publish(trx, 'state', whole, { requestId: origin.requestId, subject });
  await recordDeed(trx, origin, deed);
}

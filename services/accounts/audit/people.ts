import type { PeopleChanges } from '#api/accounts/changes.ts';
import type { Db } from '../tables.ts';

/** Who has been removed from a course, moved or given another role since then. Only the log knows when that was. */
export async function peopleChangedSince(db: Db, courseId: number, since: Date): Promise<Set<string>> {
  const entries = db.selectFrom('audit').select('details').where('courseId', '=', courseId).where('at', '>=', since);
  return new Set(
    (await entries.execute()).flatMap(({ details }) => {
      const { removed = [], moved = [], newRoles = [] } = details as Partial<PeopleChanges>;
      return [...removed, ...[...moved, ...newRoles].map(({ login }) => login)];
    }),
  );
}

import type { rosterOperations } from '#api/accounts/rosters.ts';
import type { Handlers } from '#shared/http/implement.ts';
import { courseSubject, write } from '../changes.ts';
import { loadCourse } from '../courses/store.ts';
import { writerOf } from '../courses/writer.ts';
import { applyReading, askGroup, readingOf } from '../directory/follow.ts';
import { loadSite } from '../site/store.ts';
import type { Parts } from '../tables.ts';

export const rosterHandlers = (parts: Parts): Handlers<typeof rosterOperations> => ({
  async 'POST /v1/courses/{tag}/roster'(call) {
    const { applyRoster, prepareRoster } = await import('./upload.ts');
    const roster = await prepareRoster(parts, await loadCourse(parts.db, call.params.tag), call.body, call.query);
    return write(parts, call, async (trx, now) =>
      applyRoster(trx, await loadCourse(trx, call.params.tag), roster, writerOf(call, await loadSite(trx), now)),
    );
  },

  async 'POST /v1/courses/{tag}/directory-sync'(call) {
    const { db } = parts;
    const { tag } = call.params;
    const { document } = await loadSite(db);
    const reading = await readingOf(db, document, await askGroup(document, await loadCourse(db, tag)));
    return write(parts, call, async (trx, now) => {
      const { course, report } = await applyReading(
        trx,
        tag,
        reading,
        writerOf(call, await loadSite(trx), now),
        call.query.force,
      );
      return { answer: report, subject: courseSubject(course.id) };
    });
  },
});

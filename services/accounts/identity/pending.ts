import { indexBy, mustGet } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { commitChange, PEOPLE_SUBJECT } from '../changes.ts';
import { lastsAt } from '../conditions.ts';
import { takeNumber } from '../counters.ts';
import { ownOrigin } from '../courses/writer.ts';
import { loadSite } from '../site/store.ts';
import type { Parts } from '../tables.ts';
import { identitiesFor, isSystemAccount, lookUpOnHost } from './people.ts';

/** Gives pending members their identity once the host knows them, or once the site lets Bursar allocate. */
export async function resolvePending({ db, serially }: Parts): Promise<void> {
  const waiting = await db
    .selectFrom('person')
    .innerJoin('member', 'member.personId', 'person.id')
    .innerJoin('course', 'course.id', 'member.courseId')
    .select('login')
    .distinct()
    .where('uid', 'is', null)
    .where(lastsAt(new Date()))
    .execute();
  if (waiting.length === 0) return;
  const logins = waiting.map(({ login }) => login);
  const onHost = await lookUpOnHost(db, (await loadSite(db)).document, logins);
  const eligible = logins.filter((login) => !isSystemAccount(login, onHost.get(login)));

  await serially(async (trx) => {
    const site = await loadSite(trx);
    const stillPending = trx
      .selectFrom('person')
      .selectAll()
      .where(isAnyOf('login', eligible))
      .where('uid', 'is', null);
    const pending = indexBy(await stillPending.execute(), ({ login }) => login);
    const resolved = (await identitiesFor(trx, site.document, [...pending.keys()], onHost)).filter(
      ({ uid }) => uid !== null,
    );
    if (resolved.length === 0) return;
    const version = await takeNumber(trx, 'version');
    const people = resolved.map((identity) => ({ ...mustGet(pending, identity.login), ...identity, version }));
    const deed = {
      action: 'person.resolve',
      subject: site.document.name,
      details: { logins: people.map(({ login }) => login) },
    };
    await commitChange(
      trx,
      { site, people },
      { origin: ownOrigin('The logins resolve now'), subject: PEOPLE_SUBJECT, deed },
    );
  });
}

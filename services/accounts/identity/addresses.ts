import type { PersonView } from '#api/accounts/people.ts';
import type { SiteDocument } from '#policy/site.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Db } from '../tables.ts';

export type KnownAddress = PersonView['addresses'][number] & { courseId: number | null };

/** The logins behind these addresses: by the whole site's word, or by that of the TAs of `courseId`. */
export async function loginsKnownAt(db: Db, addresses: string[], courseId?: number): Promise<Map<string, string>> {
  if (addresses.length === 0) return new Map();
  const rows = await db
    .selectFrom('address')
    .innerJoin('person', 'person.id', 'address.personId')
    .select(['address', 'login'])
    .where(isAnyOf('address', addresses))
    .where('isSiteWide', '=', courseId === undefined)
    .$if(courseId !== undefined, (ofCourse) => ofCourse.where('courseId', '=', courseId ?? null))
    .execute();
  return new Map(rows.map(({ address, login }) => [address, login]));
}

/** These people's addresses by login, the oldest first. */
export async function loadAddresses(db: Db, logins: string[]): Promise<Map<string, KnownAddress[]>> {
  const rows = await db
    .selectFrom('address')
    .innerJoin('person', 'person.id', 'address.personId')
    .leftJoin('course', (join) => join.onRef('course.id', '=', 'address.courseId').on('isSiteWide', '=', false))
    .select(['address', 'login', 'course.id as courseId', 'course.tag as onlyIn'])
    .where(isAnyOf('login', logins))
    .orderBy('address.id')
    .execute();
  return Map.groupBy(rows, ({ login }) => login);
}

/** Where to write to someone. What a course's TAs gave serves for that course's letters, and only if nothing else does. */
export function mailAddress(
  { mailDomains: [domain] = [] }: SiteDocument,
  { login, courseId }: { login: string; courseId?: number },
  known: KnownAddress[] = [],
): string | undefined {
  const givenFor = (id: number | null | undefined): string | undefined =>
    known.find((each) => each.courseId === id)?.address;
  return givenFor(null) ?? (domain && `${login}@${domain}`) ?? givenFor(courseId);
}

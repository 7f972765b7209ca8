import { join } from 'node:path';
import { taGroupName, teamGroupName } from '#policy/group-names.ts';
import { homeOf } from '#policy/layout.ts';
import { identityRules } from '#policy/site/people.ts';
import { isCurrent, membershipGids } from '#policy/state.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import type { Policy } from '../policy.ts';
import type { Db } from '../tables.ts';

/** Who a job runs as. */
export interface Identity {
  login: string;
  uid: number;
  gid: number;
  /** The groups that Bursar gives. A login that the host knows has the host's as well. */
  groups: number[];
  groupNames: Map<number, string>;
  isHostUser: boolean;
  home: string;
}

export const outputPath = ({ home }: Identity, jobId: string): string => join(home, `bursar-${jobId}.out`);

/** The identities of those of these people who have one, by person. */
export async function loadIdentities(
  db: Db,
  { site, loginGid }: Policy,
  stateDir: string,
  personIds: number[],
): Promise<Map<number, Identity>> {
  const rows = await db
    .selectFrom('person')
    .innerJoin('member', 'member.personId', 'person.id')
    .innerJoin('course', 'course.id', 'member.courseId')
    .leftJoin('team', 'team.id', 'member.teamId')
    .select(['personId', 'login', 'uid', 'person.gid as ownGid', 'hostHome', 'role', 'extendedTo', 'leftAt'])
    .select(['endsAt', 'tag', 'course.gid', 'taGid', 'team.gid as teamGid', 'team.name as team'])
    .where(isAnyOf('person.id', personIds))
    .execute();

  const now = new Date();
  const identities = new Map<number, Identity>();
  for (const row of rows) {
    const { personId, login, uid, ownGid: gid, hostHome, role, teamGid } = row;
    if (uid === null || gid === null) continue;
    const home = homeOf(site.document, stateDir, row);
    const identity = identities.getOrInsertComputed(personId, () => ({
      login,
      uid,
      gid,
      groups: [loginGid],
      groupNames: new Map([[loginGid, identityRules(site.document).loginGroup]]),
      isHostUser: hostHome !== null,
      home,
    }));
    if (!isCurrent(row, row, now)) continue;
    identity.groupNames.set(row.gid, row.tag);
    if (role === 'ta') identity.groupNames.set(row.taGid, taGroupName(row.tag));
    if (teamGid !== null) identity.groupNames.set(teamGid, teamGroupName(row.tag, row.team ?? ''));
    identity.groups.push(...membershipGids(row, role, teamGid === null ? null : { gid: teamGid }));
  }
  return identities;
}

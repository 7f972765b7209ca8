import { potsOf } from '#policy/accounts.ts';
import type { Site } from '#policy/site.ts';
import type { Refusal } from '../../../admission/refusal.ts';
import type { Purse } from '../../../admission/standing.ts';
import type { CoursePolicy } from '../../../policy.ts';
import { budgetAccount, GATE_QOS, ROOT_ACCOUNT } from '../names.ts';
import { type Entry, memberName, type Settings, writeList } from './entries.ts';
import type { Hours } from './hours.ts';
import { qosOf } from './qos.ts';

/** One person's way into one account. */
export interface Access extends Purse {
  login: string;
  uid: number;
  hours: Hours;
  /** Why no job would be accepted now. */
  refusal: Refusal | undefined;
}

const SHUT_OUT: readonly Refusal['code'][] = ['access_ended', 'suspended', 'no_team'];

export const isAdmitted = ({ refusal }: Access): boolean => !refusal || !SHUT_OUT.includes(refusal.code);

export const slurmAccountOf = ({ seat, login, budget }: Access): string =>
  budgetAccount(seat.course.tag, seat.teamName ?? login, budget.id);

export const OPEN: Settings = { GrpJobs: '', GrpSubmitJobs: '' };
export const CLOSED: Settings = { GrpJobs: '0', GrpSubmitJobs: '0' };

/** With `Fairshare=parent` all the way up, users get equal shares however large their courses and teams are. */
const account = (name: string, Parent: string, settings: Settings = {}): Entry => ({
  kind: 'account',
  name,
  settings: { Parent, Fairshare: 'parent', GrpJobs: '', GrpTRESMins: '', ...settings },
});

/** A student may name the batch QOS of a pot. The way to an interactive one leads through the gate. */
function qosSettings(site: Site, { tag, accounts }: CoursePolicy, pot: string): Settings {
  const batch = accounts.filter((each) => each.pot === pot && each.priority === 'batch');
  const names = batch.map((each) => qosOf(site, tag, each).name);
  return { QOS: writeList([GATE_QOS, ...names]), DefaultQOS: names[0] ?? GATE_QOS };
}

/**
 * The tree of accounts, parents first: a course, under it one account for each budget, and under that its members.
 * A team with several budgets gets an account above them, since its turn spans them all.
 */
export function wantedAccounts(
  site: Site,
  courses: readonly CoursePolicy[],
  accesses: readonly Access[],
  limitOf: (account: string, hours: Hours) => string,
): Entry[] {
  const entries = new Map<string, Entry>();
  const want = (entry: Entry): unknown => entries.set(entry.name, entry);
  // A site that is leaving Slurm takes no new job there.
  const GrpSubmitJobs = site.engine === 'slurm' ? '' : '0';
  want(account(ROOT_ACCOUNT, 'root', { Fairshare: '1', QOS: GATE_QOS, GrpSubmitJobs }));
  for (const { tag } of courses) want(account(tag, ROOT_ACCOUNT));

  const qosByPot = new Map<string, Settings>();
  for (const access of accesses.filter(isAdmitted)) {
    const { course, teamName } = access.seat;
    const name = slurmAccountOf(access);
    if (!entries.has(name)) {
      const turn: Settings = teamName === null ? {} : { GrpJobs: '1' };
      const parent = teamName !== null && potsOf(course.settings).length > 1 ? `${course.tag}.${teamName}` : course.tag;
      if (parent !== course.tag) want(account(parent, course.tag, turn));
      const potKey = `${course.id} ${access.budget.pot}`;
      const qos = qosByPot.get(potKey) ?? qosSettings(site, course, access.budget.pot);
      qosByPot.set(potKey, qos);
      want(account(name, parent, { ...turn, ...qos, GrpTRESMins: limitOf(name, access.hours) }));
    }
    want({ kind: 'member', name: memberName(access.login, name), settings: OPEN });
  }
  return [...entries.values()];
}

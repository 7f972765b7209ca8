import { spawnSync } from 'node:child_process';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isRoot } from './bursar.ts';
import { smallSite } from './fixtures.ts';
import { until } from './wait.ts';

/** A time of day that no test run reaches. */
const halfADayAway = new Intl.DateTimeFormat('sv', { timeZone: 'Europe/Zurich', timeStyle: 'short' }).format(
  Date.now() + 12 * 3_600_000,
);

export const siteWith = (storage = {}) =>
  smallSite({ storage: { ...storage, scratch: { sweepAt: halfADayAway, ...storage.scratch } } });

export const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();

/** Writes files below someone's directory, and makes it all theirs. */
export function writeAsOwner(top, names, content = 'x') {
  for (const name of names) {
    mkdirSync(dirname(join(top, name)), { recursive: true });
    writeFileSync(join(top, name), content);
  }
  // Only what is not theirs yet, since changing an owner renews the ctime.
  if (isRoot) spawnSync('chown', ['-hR', '--from=0', `--reference=${top}`, top]);
}

export const olderThan = (seconds, path) =>
  until(`${path} has aged`, () => Date.now() - statSync(path).ctimeMs > seconds * 1000 + 50);

/** The processes that walk trees for this one. */
export const workersOf = (pid) =>
  spawnSync('ps', ['-o', 'pid=,args=', '--ppid', String(pid)], { encoding: 'utf8' })
    .stdout.split('\n')
    .filter((line) => line.includes('tree-worker'))
    .map((line) => Number.parseInt(line, 10));

/** Storage's API, and its directories, as the tests use them. */
export function storageOf({ admin, sql, dir }) {
  const sweepWhenOver = (id) =>
    until(`sweep ${id} is over`, async () => {
      const sweep = await admin.get(`/v1/storage/sweeps/${id}`);
      return sweep.state !== 'running' && sweep;
    });

  return {
    path: (...parts) => join(dir, 'storage', ...parts),
    configure: (storage) => admin.put('/v1/site', siteWith(storage)),
    directory: async (login, area) =>
      (await admin.get(`/v1/users/${login}/storage`)).items.find((item) => item.area === area),
    list: async (query) => (await admin.get(`/v1/storage/directories?${query}`)).items,
    halts: async () => (await admin.get('/v1/storage')).halts.map(({ reason }) => reason),
    sweepWhenOver,
    sweep: async (query = '') => sweepWhenOver((await admin.post(`/v1/storage/sweeps${query}`)).id),
    recordOf: async (sweep, login) => (await admin.get(`/v1/storage/sweeps/${sweep.id}/users?user=${login}`)).items[0],

    /** Lets the days pass for whatever is set aside. */
    async ageSetAside() {
      await sql(
        "update storage.directory set set_aside_at = set_aside_at - interval '15 days' where state = 'set_aside'",
      );
      await admin.post('/v1/storage/checks');
    },

    /** Runs a shell script with a person's uid and the groups of their memberships. It needs root. */
    async shellOf(login) {
      const [{ uid, gid, groups }] = await sql(
        `select uid, person.gid, array_remove(array_agg(course.gid) || array_agg(team.gid)
           || array_agg(case when role = 'ta' then ta_gid end) || person.gid::integer, null) as groups
         from accounts.person
         left join accounts.member on person_id = person.id and left_at is null
         left join accounts.course on course.id = member.course_id and coalesce(ends_at > now(), true)
         left join accounts.team on team.id = team_id and course.id is not null
         where login = $1 group by uid, person.gid`,
        [login],
      );
      const identity = [`--reuid=${uid}`, `--regid=${gid}`, `--groups=${groups.join(',')}`];
      return (script, ...args) =>
        spawnSync('setpriv', [...identity, 'sh', '-ec', script, 'sh', ...args], { encoding: 'utf8', cwd: '/' });
    },
  };
}

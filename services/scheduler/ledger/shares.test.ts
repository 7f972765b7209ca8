import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { settingsWith } from '../admission/standing.fixtures.ts';
import { broughtAlong } from './shares.ts';

const settings = settingsWith({ budget: '100s', jobTypes: { jobs: {}, jupyter: {}, cpu: { budget: '50s' } } });
const entry = (holderId, kind, seconds, sharers, jobType = 'jobs') => ({
  holderKind: 'team',
  holderId,
  kind,
  seconds,
  sharers,
  jobType,
});
const charge = (holderId, seconds, sharers, jobType?) => entry(holderId, 'charge', seconds, sharers, jobType);
const brought = (members, past) =>
  Object.fromEntries(
    broughtAlong(
      members,
      past.map((each, id) => ({ ...each, id })),
      settings,
    ),
  );

test.for([
  ['one of three brings a third', [1], [charge(1, 30, [1, 2, 3])], { jobs: 10 }],
  ['a whole team brings it all', [1, 2, 3], [charge(1, 10, [1, 2, 3])], { jobs: 10 }],
  ['part of a second is rounded up', [1], [charge(1, 10, [1, 2, 3])], { jobs: 4 }],
  ['members of two teams add up', [1, 3], [charge(1, 30, [1, 2]), charge(2, 8, [3, 4])], { jobs: 19 }],
  ['a late joiner has no share in earlier charges', [3], [charge(1, 30, [1, 2]), charge(1, 9, [1, 2, 3])], { jobs: 3 }],
  ['a refund is shared too', [1], [charge(1, 30, [1, 2]), entry(1, 'refund', 10, [1, 2])], { jobs: 10 }],
  ['job types are kept apart', [1], [charge(1, 30, [1, 2]), charge(1, 8, [1, 2], 'cpu')], { jobs: 15, cpu: 4 }],
  ['leaving a dry team gives no fresh hours', [1], [charge(1, 100, [1, 2])], { jobs: 100 }],
  ['in that budget alone', [1], [charge(1, 10, [1, 2]), charge(1, 50, [1, 2], 'cpu')], { jobs: 5, cpu: 50 }],
  ['a topped-up team is not dry', [1], [charge(1, 100, [1, 2]), entry(1, 'top_up', 20, null, null)], { jobs: 50 }],
  ['and a teammate with hours is not punished', [1, 3], [charge(1, 100, [1, 2])], { jobs: 50 }],
])('%s', ([, members, past, expected]) => {
  expect(brought(members, past)).toEqual(expected);
});

test('however a class is regrouped, the new teams start with at least what the old ones had spent', async () => {
  const teamOfEach = fc.array(fc.nat(3), { minLength: 9, maxLength: 9 });
  const membersOf = (assignment, team) => [...assignment.keys()].filter((member) => assignment[member] === team);
  await fc.assert(
    fc.property(
      teamOfEach,
      teamOfEach,
      fc.array(fc.nat(99), { minLength: 4, maxLength: 4 }),
      (before, after, spent) => {
        const past = [...new Set(before)].map((team) => charge(team, spent[team], membersOf(before, team)));
        const starts = [...new Set(after)].map((team) => brought(membersOf(after, team), past).jobs);
        const excess = starts.reduce((a, b) => a + b) - past.reduce((total, { seconds }) => total + seconds, 0);
        expect(excess).toBeGreaterThanOrEqual(0);
        expect(excess).toBeLessThan(starts.length);
      },
    ),
    { seed: 4, numRuns: 300 },
  );
});

import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planRoll } from './plan.ts';
import { reportOf } from './report.ts';

const EMPTY = { seats: new Map(), teamSizes: new Map(), studentCount: 0, taCount: 0, teamCount: 0, lastAutoTeam: 0 };
const named = (count, prefix = 's') => Array.from({ length: count }, (_, index) => ({ login: `${prefix}${index}` }));

/** A course kept in memory, to which changes are applied in turn. */
function courseWith(settings = {}) {
  let roll = EMPTY;
  return {
    roll: () => roll,
    sizes: () => [...roll.teamSizes.values()].filter(Boolean),
    change(listed, wishes = {}) {
      const plan = planRoll(roll, { source: 'edit', listed, ...wishes }, settings);
      const seats = new Map([...roll.seats, ...plan.changes.map(({ after }) => [after.login, after])]);
      roll = { ...plan.headcount, seats, teamSizes: new Map([...roll.teamSizes, ...plan.teamSizes]) };
      return { ...reportOf(plan, listed, []), held: plan.heldPrune };
    },
  };
}

describe('automatic teams', () => {
  test.each([
    [9, 3, [3, 3, 3]],
    [7, 3, [3, 2, 2]],
    [4, 3, [2, 2]],
    [5, 2, [3, 2]],
    [1, 3, [1]],
    [3, 1, [1, 1, 1]],
  ])('%i students at a size of %i make %j', (students, size, sizes) => {
    const course = courseWith({ teams: { size } });
    course.change(named(students));
    expect(course.sizes()).toEqual(sizes);
  });

  test('a late joiner fills the smallest automatic team, never one made by hand', () => {
    const course = courseWith({ teams: { size: 3 } });
    course.change([...named(5), { login: 'solo', team: 'owls' }]);
    expect(course.change([{ login: 'late' }])).toMatchObject({ placed: [{ team: 'auto-2' }], moved: [] });
    expect(course.change([{ login: 'later' }]).placed).toEqual([{ login: 'later', team: 'auto-1' }]);
  });

  test('students who join one by one do not pile into one team', () => {
    const course = courseWith({ teams: { size: 3 } });
    for (const student of named(10)) course.change([student]);
    expect(course.sizes()).toEqual([4, 4, 2]);
  });

  test('someone who rejoins returns to their team, and nobody inherits an emptied one', () => {
    const course = courseWith({ teams: { size: 2 } });
    course.change(named(2));
    course.change([], { remove: ['s0', 's1'] });
    expect(course.change([{ login: 'new' }]).placed).toEqual([{ login: 'new', team: 'auto-2' }]);
    expect(course.change([{ login: 's0' }]).placed).toEqual([{ login: 's0', team: 'auto-1' }]);
  });
});

test("a roster's groups move only automatically placed students who have run nothing", () => {
  const course = courseWith({ teams: { size: 3 } });
  course.change([{ login: 'idle' }, { login: 'busy' }, { login: 'chosen', team: 'owls' }, { login: 'ta', role: 'ta' }]);
  const listed = ['idle', 'busy', 'chosen', 'ta'].map((login) => ({ login, team: 'foxes' }));
  const { moved, conflicts } = course.change(listed, { source: 'roster', mayHaveRun: (login) => login === 'busy' });
  expect(moved).toEqual([{ login: 'idle', from: 'auto-1', to: 'foxes' }]);
  expect(conflicts.map(({ login }) => login)).toEqual(['busy', 'chosen', 'ta']);
});

describe('pruning', () => {
  const prune = (keep, options = {}) => {
    const course = courseWith();
    course.change([...named(9), { login: 'ta', role: 'ta' }]);
    return course.change(named(keep), { source: 'roster', prune: options });
  };

  test('a third may go, and TAs stay', () => expect(prune(6).removed).toEqual(['s6', 's7', 's8']));
  test('more is held back', () =>
    expect(prune(5)).toMatchObject({ removed: [], held: { wouldRemove: { length: 4 } } }));
  test('an unclear row holds it back', () => expect(prune(8, { unclearRows: 1 }).held.wouldRemove).toEqual(['s8']));
  test('force empties the class', () => expect(prune(0, { force: true, unclearRows: 1 }).removed).toHaveLength(9));

  test('a directory group removes only those it added, and a roster spares those', () => {
    const course = courseWith({ directoryGroup: 'aml' });
    course.change(named(3, 'hand'));
    course.change(named(3), { source: 'directory' });
    course.change([{ login: 's1', isByHand: true }]);
    expect(course.change([{ login: 's0' }], { source: 'directory', prune: {} }).removed).toEqual(['s2']);
    expect(course.change([], { source: 'roster', prune: { force: true } }).removed).toEqual([
      'hand0',
      'hand1',
      'hand2',
      's1',
    ]);
  });
});

test('after any changes the totals match the seats, every student has a team, and a repeat changes nothing', async () => {
  const login = fc.constantFrom(...named(12).map((student) => student.login));
  const wish = fc.record(
    { login, role: fc.constantFrom('student', 'ta'), team: fc.constantFrom('owls', 'foxes', 'auto-2') },
    { requiredKeys: ['login'] },
  );
  const step = fc.record(
    {
      listed: fc.uniqueArray(wish, { selector: (each) => each.login }),
      source: fc.constantFrom('definition', 'roster', 'edit'),
      prune: fc.constant({ force: true }),
    },
    { requiredKeys: ['listed', 'source'] },
  );
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 4 }), fc.array(step), (size, steps) => {
      const course = courseWith({ teams: { size } });
      for (const { listed, ...wishes } of steps) {
        course.change(listed, wishes);
        const { seats, teamSizes, studentCount, taCount, teamCount } = course.roll();
        const members = [...seats.values()].filter(({ isMember }) => isMember);
        expect(members.every(({ role, team }) => (role === 'ta') === (team === null))).toBe(true);
        expect([studentCount + taCount, taCount]).toEqual([members.length, members.filter(({ team }) => !team).length]);
        expect(teamCount).toBe(new Set(members.flatMap(({ team }) => team ?? [])).size);
        for (const [name, count] of teamSizes) expect(members.filter(({ team }) => team === name)).toHaveLength(count);
        course.change(listed, wishes);
        expect(course.roll().seats).toEqual(seats);
      }
    }),
    { seed: 4, numRuns: 150 },
  );
});

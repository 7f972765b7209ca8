import { expect, test } from 'vitest';
import { checkCluster } from './doctor.ts';
import { site } from './slurm.fixtures.ts';

const fixesFor = (key, live) =>
  checkCluster(site, { name: 'test', config: new Map([[key.toLowerCase(), live]]), partitions: new Map() })
    .filter(({ subject }) => subject === key)
    .map(({ fix }) => fix);

test("Slurm must not keep a user's groups for its default of ten minutes", () => {
  expect(fixesFor('GroupUpdateTime', '600 sec')).toEqual(['Set GroupUpdateTime=30 in slurm.conf.']);
  expect(fixesFor('GroupUpdateTime', '30 sec')).toEqual([]);
});

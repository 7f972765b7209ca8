import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { survey } from '../tree/survey.ts';
import { sandbox, write } from '../tree/tree.fixtures.ts';
import { evidenceIn, watchOn } from './keep-alive.ts';

const touch = (top, names) => names.forEach((name) => void utimesSync(join(top, name), new Date(), new Date()));

test.each([
  ['touching a dozen files every night is reported', 12, 3, touch, 12],
  ['two nights are too few', 12, 2, touch, 0],
  ['a few small files are too few', 3, 3, touch, 0],
  [
    'checkpoints that are rewritten at the same size are not',
    12,
    4,
    (top, names, night) => write(top, names, `${night}`),
    0,
  ],
  ['growing logs are not', 12, 4, (top, names, night) => write(top, names, 'x'.repeat(night + 2)), 0],
])('%s', (_, count, nights, refresh, reported) => {
  const { top, watershed } = sandbox();
  const names = Array.from({ length: count }, (_, index) => `data/${index}`);
  write(top, names);
  let watched = [];
  for (let night = 0; night < nights; night++) {
    const cutoff = new Date(Math.floor(watershed()));
    refresh(top, names, night);
    watched = watchOn(watched, survey({ path: top, sample: { known: watched, minGapMs: 1 } }).sightings, cutoff);
  }

  const evidence = evidenceIn(watched);
  expect(evidence).toHaveLength(reported);
  for (const file of evidence) expect(file).toMatchObject({ contentUnchanged: true, refreshedAt: { length: 2 } });
});

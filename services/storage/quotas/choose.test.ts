import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { chooseDriver } from './choose.ts';

const ground = { area: 'home', mount: { type: 'ceph', point: '/home', options: [] }, isShared: false };

test.each([
  ['missing', '/nowhere/quota'],
  ['not executable', fileURLToPath(import.meta.url)],
])('limits are not called hard where the program is %s', async (_, program) => {
  expect(await chooseDriver(program, ground)).toMatchObject({
    name: 'measured',
    caveat: `${program} is missing or not executable.`,
  });
});

test('a program that can be run sets the limits', async () => {
  expect(await chooseDriver(process.execPath, ground)).toMatchObject({ name: process.execPath, caveat: null });
});

import { expect, onTestFinished, test } from 'vitest';
import { createPool } from '#services/storage/tree/pool.ts';
import { sandbox, write } from '../../services/storage/tree/tree.fixtures.ts';
import { workersOf } from '../support/storage.ts';

test.each([
  ['hangs', 'SIGSTOP', 'Gave up'],
  ['dies', 'SIGKILL', 'ended unexpectedly'],
])("a worker that %s fails one person's task, and the next gets a new one", async (_, signal, error) => {
  const { top } = sandbox();
  write(top, ['file']);
  const others = workersOf(process.pid);
  const pool = createPool(1);
  onTestFinished(pool.stop);
  const measure = (deadlineMs) => pool.lease((ask) => ask('measure', { path: top }, deadlineMs));
  const { usedBytes } = await measure();

  process.kill(
    workersOf(process.pid).find((pid) => !others.includes(pid)),
    signal,
  );
  const [stuck, next] = [measure(signal === 'SIGSTOP' ? 100 : undefined), measure()];
  await expect(stuck).rejects.toThrow(error);
  expect(await next).toMatchObject({ usedBytes });
});

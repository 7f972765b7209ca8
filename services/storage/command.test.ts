import { expect, test } from 'vitest';
import { run } from './command.ts';

test.each([
  [['no-such-program'], 'no-such-program failed: it is not installed'],
  [['sh', '-c', 'echo no room >&2; exit 1'], 'sh failed: no room'],
  [['sh', '-c', 'exit 3'], 'sh failed: status 3'],
])('%j fails with its cause, though it reads none of its input', async (argv, message) => {
  await expect(run({ argv, input: 'x'.repeat(1 << 20) })).rejects.toThrow(message);
});

import { defineConfig } from 'vitest/config';

const suite = (name, seconds = 60) => ({
  extends: true,
  test: {
    name,
    include: [`tests/${name}/**/*.test.ts`],
    testTimeout: seconds * 1000,
    hookTimeout: Math.max(seconds, 120) * 1000,
    expect: { poll: { timeout: 20_000, interval: 25 }, requireAssertions: true },
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['{packages,services}/**/*.test.ts'], testTimeout: 60_000 },
      },
      suite('system'),
      suite('root'),
      suite('install', 400),
      suite('faults', 400),
      suite('hub', 300),
      suite('slurm', 300),
      suite('browser', 120),
      suite('monitoring', 120),
      suite('qemu', 400),
      suite('deploy', 900),
    ],
  },
});

import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, removeTree, scratchDir } from '../support/bursar.ts';
import { run } from '../support/cli.ts';

const dashboard = readFileSync(join(ROOT, 'infra/monitoring/bursar-dashboard.json'), 'utf8');

/** Grafana publishes its schema as TypeScript types. */
async function complaintsAbout(json) {
  const dir = scratchDir();
  onTestFinished(() => void removeTree(dir));
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'));
  writeFileSync(join(dir, 'check.ts'), `const dashboard: import('@grafana/schema').Dashboard = ${json}`);
  return (await run(['node_modules/.bin/tsc', '--noEmit', '--skipLibCheck', 'check.ts'], { cwd: dir })).stdout;
}

test("the dashboard meets Grafana's schema, which a misspelt key would not", async () => {
  expect(await complaintsAbout(dashboard)).toBe('');
  expect(await complaintsAbout(dashboard.replace('"gridPos"', '"gridPosition"'))).toContain('gridPosition');
});

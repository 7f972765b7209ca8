import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A directory to sweep, and one beside it that must stay as it is. */
export function sandbox() {
  const dir = mkdtempSync('/tmp/bursar-tree-');
  onTestFinished(() => {
    execFileSync('sh', ['-c', 'chmod -R u+rwx "$0"; rm -rf "$0"', dir]);
  });
  const [top, outside] = [join(dir, 'top'), join(dir, 'outside')];
  for (const path of [top, outside]) mkdirSync(path);
  return {
    top,
    outside,
    /** An instant after the ctime of all that exists and before that of all to come, as the filesystem tells time. */
    watershed() {
      const stamp = () => {
        writeFileSync(join(dir, 'clock'), 'x');
        return statSync(join(dir, 'clock')).ctimeMs;
      };
      const instant = stamp() + 1;
      while (stamp() <= instant);
      return instant;
    },
  };
}

export function write(top, names, content = 'x') {
  for (const name of names) {
    mkdirSync(dirname(join(top, name)), { recursive: true });
    writeFileSync(join(top, name), content);
  }
}

const find = (top, ...tests) =>
  execFileSync('find', [top, '-mindepth', '1', ...tests], { encoding: 'utf8', maxBuffer: 1 << 28 })
    .split('\0')
    .slice(0, -1)
    .sort();

/** Every path in a tree, those of directories with a slash. */
export const listing = (top) => find(top, '-type', 'd', '-printf', '%P/\\0', '-o', '-printf', '%P\\0');

/** Every path with its mode, size, links and times of change. */
export const fingerprint = (top) => find(top, '-printf', '%P %m %s %n %C@ %T@\\0');

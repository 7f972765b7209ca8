import { chownSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { seeded } from '../../support/random.ts';

/** A ctime cannot be set, so files are made in this many generations, with a pause after each. */
const GENERATIONS = [15, 10, 10, 65];
const PAUSE_MS = 3000;
const FILES_PER_DIRECTORY = 20;
const CONTENT = Buffer.alloc(100, 'x');

/** Gives each user a tree of skewed size, and returns an instant in the pause after each generation but the last. */
export async function plantForest(tops, fileCount) {
  const random = seeded(1);
  const weights = tops.map((_, rank) => 1 / (rank + 3));
  const totalWeight = weights.reduce((total, weight) => total + weight);
  const users = random.shuffled(tops).map((top, rank) => {
    const { uid, gid } = statSync(top);
    return { uid, gid, directories: [top], files: (fileCount * weights[rank]) / totalWeight };
  });

  const watersheds = [];
  let serial = 0;
  for (const percent of GENERATIONS) {
    if (serial > 0) {
      watersheds.push(Date.now() + PAUSE_MS / 2);
      await delay(PAUSE_MS);
    }
    for (const { uid, gid, directories, files } of users) {
      for (let made = 0; made < Math.round((files * percent) / 100); made++) {
        if (made % FILES_PER_DIRECTORY === 0) {
          directories.push(join(random.pick(directories), `d${serial++}`));
          mkdirSync(directories.at(-1));
          chownSync(directories.at(-1), uid, gid);
        }
        const path = join(made % 2 === 0 ? directories.at(-1) : random.pick(directories), `f${serial++}`);
        writeFileSync(path, made % 4 === 0 ? CONTENT : '');
        chownSync(path, uid, gid);
      }
    }
  }
  return watersheds;
}

import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { distinct } from '#shared/collections.ts';
import type { Logger } from '#shared/log.ts';
import { errorCode } from '#shared/problem.ts';

/**
 * Writes out the renames that led to these paths. One that a power cut undid after it was recorded would leave files
 * where no row looks for them. A failure stops nothing, since the renames have happened all the same.
 */
export async function flushRenames(paths: string[], log: Logger): Promise<void> {
  for (const parent of distinct(paths.map(dirname))) {
    try {
      const handle = await open(parent);
      await handle.sync().finally(() => handle.close());
    } catch (error) {
      // That is the answer of a filesystem which cannot flush directories at all.
      if (errorCode(error) !== 'EINVAL') log.warn({ err: error, path: parent }, 'could not flush a directory');
    }
  }
}

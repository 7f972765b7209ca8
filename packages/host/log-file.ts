import { copyFile, stat, truncate } from 'node:fs/promises';

const MAX_BYTES = 100_000_000;

/** Any student can add lines, so a log must not grow until the disk is full. It is copied, since its writer keeps it open. */
export async function rotateIfLarge(path: string, maxBytes: number = MAX_BYTES): Promise<void> {
  if ((await stat(path)).size > maxBytes) await copyFile(path, `${path}.1`).finally(() => truncate(path));
}

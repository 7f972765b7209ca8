import { chmod, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { errorMessage } from '#shared/problem.ts';
import type { Connection } from '../connection.ts';

/** By rename, so that a login at that moment reads the old file or the new one, and never half of either. */
async function replaceIfChanged(path: string, content: string): Promise<void> {
  if (content === (await readFile(path, 'utf8').catch(() => undefined))) return;
  await writeFile(`${path}.new`, content, { flush: true });
  await chmod(`${path}.new`, 0o644);
  await rename(`${path}.new`, path);
}

async function copyOnce({ open }: Connection, dir: string): Promise<void> {
  const passwd = await text(await open('GET /v1/identity/passwd'));
  const group = await text(await open('GET /v1/identity/group'));
  await replaceIfChanged(join(dir, 'passwd'), passwd);
  await replaceIfChanged(join(dir, 'group'), group);
}

/** Copies Bursar's users and groups to where NSS reads them. While Bursar is down, the last copy stays. */
export async function copyIdentities(
  connection: Connection,
  dir: string,
  everySeconds: number | undefined,
): Promise<void> {
  if (!everySeconds) return copyOnce(connection, dir);
  for (; ; await delay(everySeconds * 1000)) {
    await copyOnce(connection, dir).catch((error) => console.error(errorMessage(error)));
  }
}

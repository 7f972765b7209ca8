import { fork } from 'node:child_process';
import { shippedFile } from '#shared/package-root.ts';
import { Problem } from '#shared/problem.ts';
import { type Row, tooManyRows, unreadable } from './rows.ts';

export const MAX_UNPACKED_BYTES = 100_000_000;
const HEAP_MB = 256;
const TIMEOUT_MS = 20_000;
const READER = shippedFile('dist/node/workbook-reader.js');

export interface Sheet {
  name: string;
  rows: Row[];
}

export type ReaderAnswer = Sheet[] | 'too large' | 'too many rows' | 'unreadable';

export const isWorkbook = (bytes: Uint8Array): boolean => Buffer.from('PK\x03\x04').equals(bytes.subarray(0, 4));

/**
 * A workbook of a few kilobytes with one cell in its far corner fills any heap, so it is read by a process of its own,
 * which also gives the memory back.
 */
function askReader(bytes: Uint8Array): Promise<ReaderAnswer> {
  const reader = fork(READER, {
    execArgv: [`--max-old-space-size=${HEAP_MB}`],
    env: {},
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    timeout: TIMEOUT_MS,
  });
  return new Promise<ReaderAnswer>((resolve, reject) => {
    reader
      .once('message', resolve)
      .on('error', reject)
      .once('exit', () => resolve('unreadable'));
    reader.send(bytes);
  }).finally(() => reader.kill());
}

export async function readWorkbook(bytes: Uint8Array): Promise<Sheet[]> {
  const answer = await askReader(bytes);
  if (answer === 'too large') {
    throw new Problem(413, 'too_large', 'A workbook may be 100 MB at most when unpacked.', {
      limitBytes: MAX_UNPACKED_BYTES,
    });
  }
  if (answer === 'too many rows') throw tooManyRows();
  if (answer === 'unreadable') {
    throw unreadable('The file is not an .xlsx workbook, is damaged, or spans too many cells. Save it as CSV.');
  }
  return answer;
}

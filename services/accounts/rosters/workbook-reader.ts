import { Unzip, UnzipInflate, zipSync } from 'fflate';
import readXlsxFile from 'read-excel-file/node';
import { MAX_ROWS } from './rows.ts';
import { MAX_UNPACKED_BYTES, type ReaderAnswer } from './workbook.ts';

// The process that `readWorkbook` starts. It takes one file and answers once.

/** Deflate packs a thousand to one, so this much input cannot overshoot the limit by far. */
const STEP_BYTES = 4096;

/** The archive's files, unless they are too large. The sizes that it states are only trusted to refuse it. */
function unpack(bytes: Uint8Array): Record<string, Uint8Array> | undefined {
  const files = new Map<string, Uint8Array[]>();
  let [stated, unpacked] = [0, 0];
  const archive = new Unzip((file) => {
    stated += file.originalSize ?? 0;
    const chunks: Uint8Array[] = [];
    files.set(file.name, chunks);
    file.ondata = (error, chunk) => {
      if (error) throw error;
      unpacked += chunk.length;
      chunks.push(chunk);
    };
    file.start();
  });
  archive.register(UnzipInflate);
  for (let start = 0; start < bytes.length; start += STEP_BYTES) {
    archive.push(bytes.subarray(start, start + STEP_BYTES), start + STEP_BYTES >= bytes.length);
    if (Math.max(stated, unpacked) > MAX_UNPACKED_BYTES) return undefined;
  }
  return Object.fromEntries([...files].map(([name, chunks]) => [name, Buffer.concat(chunks)]));
}

async function read(bytes: Uint8Array): Promise<ReaderAnswer> {
  const files = unpack(bytes);
  if (!files) return 'too large';
  // Packed again, so that the library sees nothing that was not counted.
  const workbook = await readXlsxFile(Buffer.from(zipSync(files, { level: 0 }).buffer));
  const sheets = workbook.map(({ sheet, data }) => ({
    name: sheet,
    rows: data
      .map((cells, index) => ({ line: index + 1, cells: cells.map((cell) => String(cell ?? '')) }))
      .filter(({ cells }) => cells.some((cell) => cell.trim() !== '')),
  }));
  return sheets.some(({ rows }) => rows.length > MAX_ROWS) ? 'too many rows' : sheets;
}

process.on('message', async (bytes: Uint8Array) => {
  process.send?.(await read(bytes).catch(() => 'unreadable'));
});

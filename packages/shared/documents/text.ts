import { isUtf8 } from 'node:buffer';
import { detect } from 'chardet';
import iconv from 'iconv-lite';

const SAMPLE_BYTES = 256 * 1024;

/** A file's text as people save it: UTF-8 or UTF-16, with a BOM or in a Windows code page. Lines end in `\n`. */
export function decodeText(bytes: Uint8Array): string {
  // Valid UTF-8 is never put to the guess, which takes English with a single "é" for Latin-1.
  const encoding = (isUtf8(bytes) ? null : detect(bytes.subarray(0, SAMPLE_BYTES))) ?? 'utf-8';
  return iconv.decode(bytes, encoding).replace(/\r\n?/g, '\n');
}

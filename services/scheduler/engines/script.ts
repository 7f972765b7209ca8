/** A script as an editor on Windows saved it runs like any other, and one that names no interpreter runs in bash. */
export function readScript(saved: string): { interpreter: string[]; text: string } {
  const unmarked = saved.replace(/^\uFEFF/, '');
  const text = /^[^\n]*\r\n/.test(unmarked) ? unmarked.replaceAll('\r\n', '\n') : unmarked;
  const [, program = '/bin/bash', rest = ''] = text.match(/^#![ \t]*(\S+)(.*)/) ?? [];
  return { interpreter: rest.trim() ? [program, rest.trim()] : [program], text };
}

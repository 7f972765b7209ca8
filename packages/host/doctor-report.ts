import type { Finding } from '#api/finding.ts';

/** One line for each finding, with what to do about it beneath. */
export function formatFindings(findings: Finding[]): string[] {
  const width = Math.max(0, ...findings.map(({ subject }) => subject.length));
  return findings.flatMap(({ level, subject, detail, fix }) => {
    const label = `${level.padEnd(7)}  ${subject.padEnd(width)}  `;
    return [label + detail, ...(fix ? [`${' '.repeat(label.length)}Fix: ${fix}`] : [])];
  });
}

/** What `bursar up` says about the engine: briefly what holds, and in full what does not. */
export function engineNotes(findings: Finding[]): string[] {
  const holding = findings.filter(({ level }) => level === 'ok').map(({ subject }) => subject);
  const lacking = findings.filter(({ level }) => level !== 'ok');
  return [...(holding.length > 0 ? [`In place:      ${holding.join(', ')}`] : []), ...formatFindings(lacking)];
}

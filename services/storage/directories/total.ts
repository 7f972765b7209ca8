import { formatSize } from '#policy/quantities.ts';
import type { Directory } from '../tables.ts';
import type { Allotment } from './load.ts';
import type { Wanted } from './wanted.ts';

const isHandedOut = (row: Directory | undefined): row is Directory => row !== undefined && row.state !== 'pending';

/** Whether a workspace asks for anything that its course's `total` has a say in. */
export function asksForSpace({ total, isNeeded, quotaBytes }: Wanted, row: Directory | undefined): boolean {
  return total !== undefined && (isHandedOut(row) ? row.quotaBytes !== quotaBytes : isNeeded);
}

/**
 * Grants new and larger workspaces in order while their course's total lasts, and takes nothing back. A total with
 * no `each` has no shares to add up, so there it is the space in use that counts.
 */
export function withinTotals(
  wanted: Wanted[],
  rows: Map<number, Directory>,
  allotments: Map<number | null, Allotment>,
): Wanted[] {
  const granted = new Map<number | null, number>();
  return wanted.map((each) => {
    const { id, courseId, total, quotaBytes } = each;
    const row = rows.get(id);
    if (!total || !asksForSpace(each, row)) return each;
    const { handedOutBytes = 0, usedBytes = 0 } = allotments.get(courseId) ?? {};
    const refusal = `The course's workspace.total of ${formatSize(total.bytes)} leaves no room for it. Raise the total.`;
    if (total.countsUsage) return isHandedOut(row) || usedBytes < total.bytes ? each : { ...each, refusal };

    const held = isHandedOut(row) ? row.quotaBytes : 0;
    const more = (quotaBytes ?? 0) - (held ?? 0);
    const sum = (granted.get(courseId) ?? handedOutBytes) + more;
    if (held !== null && more > 0 && sum > total.bytes)
      return { ...each, refusal, ...(isHandedOut(row) && { quotaBytes: held }) };
    granted.set(courseId, sum);
    return each;
  });
}

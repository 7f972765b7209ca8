import type { Span } from './tables.ts';

/** The part of a run's charge that falls in a period. */
export function spanWithin(
  run: { startedAt: Date; endedAt: Date; chargedSeconds: number },
  period: { from: Date; to: Date },
): Span {
  const [startMs, endMs] = [run.startedAt.getTime(), run.endedAt.getTime()];
  if (endMs <= startMs) return [0, run.chargedSeconds];
  const offsetOf = (instant: Date): number =>
    Math.round(run.chargedSeconds * Math.min(1, Math.max(0, (instant.getTime() - startMs) / (endMs - startMs))));
  return [offsetOf(period.from), offsetOf(period.to)];
}

/** How much of a span none of the earlier ones covers. */
export function uncoveredSeconds([from, to]: Span, earlier: readonly Span[]): number {
  let uncovered = 0;
  let reached = from;
  for (const [start, end] of [...earlier.toSorted((a, b) => a[0] - b[0]), [to, to] as const]) {
    uncovered += Math.max(0, Math.min(start, to) - reached);
    reached = Math.max(reached, end);
  }
  return uncovered;
}

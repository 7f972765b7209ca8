import { keepForSeconds } from '#policy/calendar.ts';
import { formatDuration } from '#policy/quantities.ts';
import type { SiteDocument } from '#policy/site.ts';
import type { ClockReading } from '../tables.ts';

/** Two clocks that are further apart than this do not just drift. */
const MAX_SKEW_MS = 600_000;
/** Across a reboot nothing tells a long outage from a clock set ahead, so a gap this long needs an admin's word. */
const MAX_GAP_MS = 7 * 86_400_000;

const span = (ms: number): string => formatDuration(Math.abs(ms) / 1000);

/** Compares the time of day with the host's uptime, which nobody sets. */
export function clockJump(before: ClockReading | undefined, now: ClockReading): string | null {
  if (!before) return null;
  const passedMs = now.at.getTime() - before.at.getTime();
  const isSameBoot = before.bootId === now.bootId && before.uptimeSeconds <= now.uptimeSeconds;
  const jumpMs = isSameBoot ? passedMs - (now.uptimeSeconds - before.uptimeSeconds) * 1000 : passedMs;
  if (jumpMs < -MAX_SKEW_MS) return `The clock has gone back by ${span(jumpMs)}.`;
  if (isSameBoot) return jumpMs > MAX_SKEW_MS ? `The clock has jumped ahead by ${span(jumpMs)}.` : null;
  return jumpMs > MAX_GAP_MS ? `By the clock, ${span(jumpMs)} have passed since Bursar last ran.` : null;
}

export function clockSkew(whose: string, theirs: Date, ours: Date): string | null {
  const skewMs = theirs.getTime() - ours.getTime();
  return Math.abs(skewMs) > MAX_SKEW_MS ? `This host's clock is ${span(skewMs)} away from ${whose}.` : null;
}

/** Homes past this many allow no further removal, so nobody need count them. */
export const HOMES_THAT_COUNT = 1000;

/** How many homes may await deletion because their owners were removed: a tenth of all, from 5 to 100. */
export const removalsAllowed = (homes: number): number =>
  Math.max(5, Math.floor(Math.min(homes, HOMES_THAT_COUNT) / 10));

/** Capped at what a date can hold. */
export const keepForMs = (site: SiteDocument): number => Math.min(keepForSeconds(site), 500 * 365 * 86_400) * 1000;

import { formatDuration } from '#policy/quantities.ts';

const HOUR = 3600;

export const count = (number: number): string => number.toLocaleString('en');

export const plural = (number: number, one: string, many = `${one}s`): string =>
  `${count(number)} ${number === 1 ? one : many}`;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** A duration at the precision that matters at its size. It rounds down, so it never shows hours that are not there. */
export function hours(seconds: number | null): string {
  if (seconds === null) return 'Unlimited';
  if (seconds < 0) return `−${hours(-seconds)}`;
  if (seconds === 0 || seconds >= 100 * HOUR) return `${count(Math.floor(seconds / HOUR))}h`;
  return formatDuration(seconds < 600 ? seconds : seconds - (seconds % 60));
}

const DAY_FORMAT = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' });

/** A calendar date such as `2027-03-01`, as `1 Mar`. */
export const day = (date: string): string => DAY_FORMAT.format(new Date(date));

/** A code such as `out_of_memory`, as `Out of memory`. */
export const words = (code: string): string => code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');

/** How long something is kept: `7 days`, or hours where that is not whole days. */
export const age = (seconds: number): string =>
  seconds % (24 * HOUR) === 0 ? plural(seconds / (24 * HOUR), 'day') : hours(seconds);

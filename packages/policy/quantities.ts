const SECONDS_IN = { s: 1, m: 60, h: 3600, d: 86_400 } as const;
const BYTES_IN = {
  B: 1,
  KB: 1e3,
  MB: 1e6,
  GB: 1e9,
  TB: 1e12,
  PB: 1e15,
  KiB: 2 ** 10,
  MiB: 2 ** 20,
  GiB: 2 ** 30,
  TiB: 2 ** 40,
  PiB: 2 ** 50,
} as const;

const NUMBER = String.raw`\d{1,9}(?:\.\d{1,6})?`;
export const DURATION_PATTERN = `(?:${NUMBER} ?[smhd] ?){1,4}`;
export const SIZE_PATTERN = `${NUMBER} ?(?:${Object.keys(BYTES_IN).join('|')})`;

function sumOfParts(text: string, units: Readonly<Record<string, number>>): number {
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([\d.]+) ?([a-z]+)/gi)) {
    total += Number(amount) * (units[unit] ?? Number.NaN);
  }
  return Math.min(Math.round(total), Number.MAX_SAFE_INTEGER);
}

/** Reads a duration that has passed its schema, such as `90s` or `1h30m`. */
export const toSeconds = (duration: string): number => sumOfParts(duration, SECONDS_IN);

/** Reads a size that has passed its schema, such as `20GB` or `27200MiB`. */
export const toBytes = (size: string): number => sumOfParts(size, BYTES_IN);

/** Writes seconds for people, in a form that `toSeconds` reads back: `1h 30m`. Budgets are in hours, so no days. */
export function formatDuration(seconds: number): string {
  const parts = [`${Math.floor(seconds / 3600)}h`, `${Math.floor(seconds / 60) % 60}m`, `${Math.floor(seconds % 60)}s`];
  return parts.filter((part) => !part.startsWith('0')).join(' ') || '0s';
}

export function formatSize(bytes: number): string {
  const unit = (['PB', 'TB', 'GB', 'MB', 'KB'] as const).find((candidate) => bytes >= BYTES_IN[candidate]) ?? 'B';
  return `${Number((bytes / BYTES_IN[unit]).toFixed(2))}${unit}`;
}

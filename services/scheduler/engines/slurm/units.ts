export const MIB = 2 ** 20;

/** Slurm counts whole minutes. Bursar itself stops a job whose limit falls between two. */
export const toMinutes = (seconds: number): number => Math.ceil(seconds / 60);

/** Rounds down, so that the result is within every limit that the bytes were. To Slurm, 0 means all there is. */
export const toMib = (bytes: number): number => Math.max(1, Math.floor(bytes / MIB));

/** An instant as the tools take it when they run in UTC. */
export const writeInstant = (ms: number): string => new Date(ms).toISOString().slice(0, 'YYYY-MM-DDTHH:MM:SS'.length);

const SUFFIXES = 'KMGTP';

/** Reads an amount as Slurm prints it, such as `24G`, `1.50M` or `7`. */
export function readAmount(text: string): number {
  const [, digits = '0', suffix] = /^([\d.]+)([KMGTP])?/.exec(text) ?? [];
  return Math.round(Number(digits) * 1024 ** (suffix ? SUFFIXES.indexOf(suffix) + 1 : 0));
}

/** Amounts by the name of a trackable resource: `cpu`, `mem`, `node`, `billing`, `gres/gpu`. */
export type Tres = Partial<Record<string, number>>;

/** Reads `cpu=2,mem=24G,gres/gpu=1`. */
export function readTres(text: string): Tres {
  const pairs = text.split(',').map((pair) => pair.split('='));
  return Object.fromEntries(pairs.flatMap(([name, amount]) => (amount ? [[name, readAmount(amount)]] : [])));
}

/** The same amounts always give the same text, so that texts can be compared. */
export function writeTres(tres: Tres): string {
  const pairs = Object.entries(tres).flatMap(([name, amount]) =>
    amount === undefined ? [] : `${name}=${name === 'mem' ? `${toMib(amount)}M` : amount}`,
  );
  return pairs.sort().join(',');
}

/** Reads `[DAYS-][HOURS:]MINUTES:SECONDS[.FRACTION]`. No limit, and anything else, is undefined. */
export function readSeconds(text: string): number | undefined {
  const parts = /^(?:(\d+)-)?(?:(\d+):)?(\d+):([\d.]+)$/.exec(text);
  if (!parts) return undefined;
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = parts.slice(1).map((part) => Number(part ?? 0));
  return ((days * 24 + hours) * 60 + minutes) * 60 + seconds;
}

/** Reads seconds since the epoch. `Unknown`, `None` and `N/A` are undefined. */
export const readInstantMs = (text: string): number | undefined =>
  /^\d+$/.test(text) ? Number(text) * 1000 : undefined;

/** Expands `gpu[01-03,07],cpu` into names. */
export function readHostList(list: string): string[] {
  return (list.match(/(?:[^,[]|\[[^\]]*\])+/g) ?? []).flatMap((host) => {
    const [, before, ranges, after = ''] = /^([^[]*)\[([^\]]*)\](.*)$/.exec(host) ?? [];
    if (ranges === undefined) return host;
    return ranges.split(',').flatMap((range) => {
      const [first = '', last = first] = range.split('-');
      const numbers = Array.from({ length: Number(last) - Number(first) + 1 }, (_, step) => Number(first) + step);
      return numbers.flatMap((number) =>
        readHostList(`${before}${String(number).padStart(first.length, '0')}${after}`),
      );
    });
  });
}

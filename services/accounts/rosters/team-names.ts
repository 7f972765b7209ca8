import { createHash } from 'node:crypto';

const MAX_NAME_LENGTH = 32;
const SUFFIX_LENGTH = 6;

export interface NamedTeam {
  name: string;
  /** Null for a team that no roster has named. */
  label: string | null;
}

const slugOf = (label: string, maxLength = MAX_NAME_LENGTH): string =>
  label
    .toLowerCase()
    .replaceAll('ß', 'ss')
    .normalize('NFKD')
    .replace(/\p{Mark}/gu, '')
    .replace(/[^a-z0-9_]+/g, '-')
    .replace(/^[-_]+/, '')
    .slice(0, maxLength)
    .replace(/-$/, '');

function withSuffix(label: string): string {
  const suffix = createHash('sha256').update(label.toLowerCase()).digest('hex').slice(0, SUFFIX_LENGTH);
  return `${slugOf(label, MAX_NAME_LENGTH - SUFFIX_LENGTH - 1) || 'team'}-${suffix}`;
}

/** The names that a label's team can have, and so the teams that `nameTeams` must be told of. */
export const possibleNames = (label: string): string[] => [slugOf(label), withSuffix(label)];

/**
 * Turns free text into team names that are safe in a path and a Unix group, by label. Labels that differ in more than
 * capitals get different names, and a label gets the same name in every upload.
 */
export function nameTeams(labels: string[], existing: NamedTeam[]): Map<string, string> {
  const owners = new Map(existing.map(({ name, label }) => [name, label?.toLowerCase()]));
  const names = new Map<string, string>();
  const spellings = Map.groupBy(labels, (label) => label.toLowerCase());
  for (const label of [...spellings.keys()].sort()) {
    const [plain, suffixed] = [slugOf(label), withSuffix(label)];
    const isPlainFree = plain !== '' && (owners.get(plain) ?? label) === label && !owners.has(suffixed);
    const name = isPlainFree ? plain : suffixed;
    owners.set(name, label);
    for (const spelling of spellings.get(label) ?? []) names.set(spelling, name);
  }
  return names;
}

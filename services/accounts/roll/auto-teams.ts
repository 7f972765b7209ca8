import { autoTeamName, autoTeamNumber } from './roll.ts';

interface Filling {
  name: string;
  size: number;
}

function automaticTeams(teamSizes: ReadonlyMap<string, number>): Filling[] {
  // An emptied team is left alone: whoever joined it would inherit what others had spent.
  return [...teamSizes]
    .filter(([name, size]) => size > 0 && autoTeamNumber(name) !== undefined)
    .map(([name, size]) => ({ name, size }))
    .sort((a, b) => (autoTeamNumber(a.name) ?? 0) - (autoTeamNumber(b.name) ?? 0));
}

function smallest(teams: Filling[]): Filling[] {
  const least = teams.reduce((size, team) => Math.min(size, team.size), Infinity);
  return teams.filter(({ size }) => size === least);
}

/** Splits into as few teams of at most `size` as possible, evenly. With a size of two, an odd one out makes three. */
function newTeamSizes(students: number, size: number): number[] {
  const fewest = Math.ceil(students / size);
  const teams = size === 1 ? students : Math.min(fewest, Math.max(1, Math.floor(students / 2)));
  return Array.from({ length: teams }, (_, index) => Math.ceil((students - index) / teams));
}

/**
 * Finds a team for each of `count` students, and moves nobody else. They fill the smallest automatic teams up to
 * `size`, and the rest form new ones. One student left over makes a team one too large instead of being alone.
 */
export function chooseTeams(
  count: number,
  size: number,
  teamSizes: ReadonlyMap<string, number>,
  lastAutoTeam: number,
): string[] {
  const teams = automaticTeams(teamSizes);
  const chosen: string[] = [];
  while (chosen.length < count) {
    const left = count - chosen.length;
    const limit = left === 1 && size > 1 ? size + 1 : size;
    const open = smallest(teams).filter((team) => team.size < limit);
    if (open.length === 0) break;
    for (const team of open.slice(0, left)) {
      team.size += 1;
      chosen.push(team.name);
    }
  }
  const opened = newTeamSizes(count - chosen.length, size).flatMap((members, index) =>
    Array<string>(members).fill(autoTeamName(lastAutoTeam + index + 1)),
  );
  return [...chosen, ...opened];
}

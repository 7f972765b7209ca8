import { resolve } from 'node:path';
import type { SiteDocument } from './site.ts';
import type { Person } from './state.ts';

export const AREAS = ['home', 'scratch', 'course', 'workspace'] as const;
export type Area = (typeof AREAS)[number];

const DEFAULT_PATHS: Record<Area, string> = {
  home: 'home',
  scratch: 'scratch',
  course: 'courses',
  workspace: 'workspaces',
};

/** The directory that holds all of an area's directories. `stateDir` is Bursar's own. */
export function areaRoot({ storage }: Pick<SiteDocument, 'storage'>, stateDir: string, area: Area): string {
  return resolve(stateDir, storage?.root ?? 'storage', storage?.[area]?.path ?? DEFAULT_PATHS[area]);
}

/** Where jobs find a home. After the area's path has changed, storage moves the home here or links to it from here. */
export function homeOf(site: SiteDocument, stateDir: string, person: Pick<Person, 'login' | 'hostHome'>): string {
  return person.hostHome ?? resolve(areaRoot(site, stateDir, 'home'), person.login);
}

import { rmdirSync } from 'node:fs';
import { isRoot } from '#shared/settings.ts';
import { type Purge, type PurgeRequest, purge } from './purge.ts';
import { repairReading } from './readable.ts';
import { type Notes, type Survey, type SurveyRequest, survey } from './survey.ts';

export interface Owner {
  uid: number;
  gid: number;
}

let surveyed: { path: string; notes: Notes } | undefined;

/** Runs with no more rights than the owner has, so that even a lost race can reach only their own files. */
function asOwner<Result>({ uid, gid }: Owner, work: () => Result): Result {
  process.setgroups?.([]);
  process.setegid?.(gid);
  process.seteuid?.(uid);
  try {
    return work();
  } finally {
    process.seteuid?.(0);
    process.setegid?.(0);
  }
}

/** What a worker can be asked to do. Looking is done as Bursar, so that a locked directory hides nothing. */
export const tasks = {
  survey(request: SurveyRequest): Survey & { costMs: number } {
    const began = performance.now();
    surveyed = undefined;
    const { notes, ...result } = survey(request);
    surveyed = { path: request.path, notes };
    return { ...result, costMs: Math.round(performance.now() - began) };
  },

  /** Uses the notes of the survey just before it, if that was of the same tree. */
  purge({ owner, ...request }: Omit<PurgeRequest, 'ownerUid'> & { owner: Owner }): Purge {
    const notes = surveyed?.path === request.path ? surveyed.notes : undefined;
    surveyed = undefined;
    const work = (): Purge => purge({ ...request, ownerUid: isRoot() ? owner.uid : null }, notes);
    return isRoot() && !request.dryRun ? asOwner(owner, work) : work();
  },

  /** Deletes a whole tree, whoever owns its files. It lies where only Bursar can reach it. */
  remove({ path }: { path: string }): null {
    const { problem } = purge({ path, changedBefore: Infinity, ownerUid: null, dryRun: false });
    if (problem) throw new Error(problem);
    rmdirSync(path);
    return null;
  },

  repairReading,
};
export type Tasks = typeof tasks;

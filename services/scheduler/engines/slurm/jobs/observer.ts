import { indexBy } from '#shared/collections.ts';
import { upsertRows } from '#shared/db/rows.ts';
import { errorMessage } from '#shared/problem.ts';
import type { Context } from '../../../context.ts';
import type { Db } from '../../../tables.ts';
import { budgetOfAccount } from '../names.ts';
import { adopt, isStray, type Stranger } from './adopt.ts';
import { hasUndeliveredRecords, readStays, type Stay, searchStays } from './history.ts';
import { loadOpenLinks, loadSettledMs } from './links.ts';
import { loadAccountNames } from './placement.ts';
import type { QueueEntry, SlurmJob } from './queue.ts';
import { type News, recordNews } from './record.ts';
import { type Evidence, isPlain, review } from './review.ts';

const SEARCH_EVERY_MS = 30_000;
/** Records can reach accounting late, so each search looks back over the previous ones. */
const SEARCH_OVERLAP_MS = 600_000;

interface Answer {
  stays: Stay[];
  /** Accounting had all of slurmctld's records, so what is not there did not happen. */
  isComplete: boolean;
}

type Candidate = Pick<Stranger, 'seen' | 'settledMs'>;

/** Those of these jobs that are in Bursar's accounts and have a stay that no link covers. */
async function findCandidates(db: Db, jobs: SlurmJob[]): Promise<Candidate[]> {
  const budgetIds = jobs.flatMap(({ account }) => budgetOfAccount(account)?.budgetId ?? []);
  if (budgetIds.length === 0) return [];
  const names = await loadAccountNames(db, budgetIds);
  const ours = jobs.filter(({ account }) => {
    const { tag, budgetId = 0 } = budgetOfAccount(account) ?? {};
    return names.get(budgetId)?.startsWith(`${tag}.`);
  });
  const latest = indexBy(ours, ({ slurmId }) => slurmId);
  const settled = await loadSettledMs(db, [...latest.keys()]);
  return [...latest.values()]
    .map((seen) => ({ seen, settledMs: settled.get(seen.slurmId) ?? 0 }))
    .filter(({ seen, settledMs }) => seen.submittedMs > settledMs);
}

/** Brings the ledger up to date with what Slurm has run. */
export class Observer {
  /** Why the ledger may lack runs, as when accounting does not answer. */
  error: string | null = null;
  /** Whether some run has ended that accounting does not show yet. */
  isBehind = false;

  readonly #context: Context;
  #goneSince = new Map<string, number>();
  #searchedAtMs = 0;
  /** Jobs that only a search has found, and whose end is not yet certain. */
  #unresolved: SlurmJob[] = [];

  constructor(context: Context) {
    this.#context = context;
  }

  async observe(queue: QueueEntry[], now: Date): Promise<void> {
    const { db, serially, policies } = this.#context;
    const entries = indexBy(queue, ({ slurmId }) => slurmId);
    const links = await loadOpenLinks(db);
    const linked = new Set(links.map(({ slurmId }) => slurmId));
    const search = await this.#search(now);
    const worthSeeing = (entry: QueueEntry): boolean =>
      !isStray(entry) && (entry.phase !== 'finished' || entry.node !== null || entry.restarts > 0);
    const unlinked = [...this.#unresolved, ...(search?.stays ?? []), ...queue.filter(worthSeeing)].filter(
      ({ slurmId }) => !linked.has(slurmId),
    );
    const candidates = await findCandidates(db, unlinked);

    const all = [...links, ...candidates.map(({ seen, settledMs }) => ({ ...seen, settledMs, runningMs: null }))];
    const unclear = all.filter((each) => !isPlain(entries.get(each.slurmId), each)).map(({ slurmId }) => slurmId);
    const evidenceOf = await this.#gather(unclear, entries, now);

    const reviewed = links.map((link) => ({ link, ...review(link, evidenceOf(link.slurmId), now.getTime()) }));
    const strangers = candidates.map(({ seen, settledMs }) => {
      const evidence = evidenceOf(seen.slurmId);
      return {
        seen,
        settledMs,
        entry: evidence.entry,
        ...review({ settledMs, runningMs: null }, evidence, now.getTime()),
      };
    });
    const ready = this.#readyAmong(strangers, reviewed, entries);
    const news = reviewed.filter(
      ({ link, runs, over }) => over || runs.some(({ end }) => end || link.runningMs === null),
    );
    if (news.length > 0) await serially((trx) => recordNews(trx, policies, news, now));
    if (ready.length > 0) {
      // Anyone can send such a job, so a failure here must not hold up the jobs that are known.
      await serially((trx) => adopt(trx, policies, ready, now)).catch((error) => {
        this.error = `A job that was sent straight to Slurm could not be recorded: ${errorMessage(error)}`;
      });
    }
    this.#unresolved = strangers.filter(({ entry, over }) => !entry && !over).map(({ seen }) => seen);
    if (!search || this.error !== null) return;
    this.#searchedAtMs = now.getTime();
    if (search.isComplete && this.#unresolved.length === 0)
      await upsertRows(db, 'slurmCursor', [{ id: true, searchedTo: now }], { key: ['id'] });
  }

  /** Finds the jobs that came and went unseen, as while Bursar was down. */
  async #search(now: Date): Promise<Answer | undefined> {
    if (now.getTime() - this.#searchedAtMs < SEARCH_EVERY_MS && this.error === null) return undefined;
    const cursor = await this.#context.db.selectFrom('slurmCursor').select('searchedTo').executeTakeFirst();
    return this.#ask(() => searchStays((cursor?.searchedTo ?? now).getTime() - SEARCH_OVERLAP_MS), true);
  }

  /** Whether an answer is complete takes a call of its own, and matters only where silence is evidence. */
  async #ask(question: () => Promise<Stay[]>, countsSilence: boolean): Promise<Answer | undefined> {
    try {
      const isComplete = countsSilence && !(await hasUndeliveredRecords());
      const stays = await question();
      this.error = null;
      return { stays, isComplete };
    } catch (error) {
      this.error = errorMessage(error);
      return undefined;
    }
  }

  async #gather(ids: string[], entries: Map<string, QueueEntry>, now: Date): Promise<(slurmId: string) => Evidence> {
    const missing = ids.filter((id) => !entries.has(id));
    const isWorthAsking = ids.length > 0 && this.error === null;
    const answer = isWorthAsking ? await this.#ask(() => readStays(ids), missing.length > 0) : undefined;
    const stays = answer && Map.groupBy(answer.stays, ({ slurmId }) => slurmId);
    const gone = answer ? missing : [];
    const since = new Map(gone.map((id) => [id, this.#goneSince.get(id) ?? now.getTime()]));
    this.#goneSince = since;
    return (slurmId) => ({
      entry: entries.get(slurmId),
      stays: stays && (stays.get(slurmId) ?? []),
      goneMs: answer?.isComplete ? now.getTime() - (since.get(slurmId) ?? now.getTime()) : 0,
    });
  }

  /**
   * A job that has ended is adopted once accounting has all of it. One that has not must wait for that too, and for
   * any end in its account or of its owner: the hours and the slot that it needs may be about to come free.
   */
  #readyAmong(strangers: Stranger[], reviewed: News[], entries: Map<string, QueueEntry>): Stranger[] {
    const isLive = (slurmId: string): boolean => /waiting|running/.test(entries.get(slurmId)?.phase ?? '');
    const ending = [
      ...reviewed
        .filter(({ link, over }) => !over && !isLive(link.slurmId))
        .map(({ link }) => entries.get(link.slurmId)),
      ...strangers.filter(({ seen, over }) => !over && !isLive(seen.slurmId)).map(({ seen }) => seen),
    ];
    this.isBehind = ending.length > 0;
    const unsettled = new Set(ending.flatMap((job) => (job ? [job.account, job.login] : [])));
    const mayGo = ({ seen, over, runs }: Stranger): boolean =>
      over ? runs.length > 0 : isLive(seen.slurmId) && !unsettled.has(seen.account) && !unsettled.has(seen.login);
    return strangers.filter(mayGo);
  }
}

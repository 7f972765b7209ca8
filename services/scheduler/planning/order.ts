import type { Pool } from '#policy/site/pools.ts';
import type { Lane } from './backlog.ts';
import { Heap } from './heap.ts';
import { type Holding, isOverdue, type Shares } from './shares.ts';
import { byArrival, type QueuedJob, type Snapshot } from './snapshot.ts';

/** The next job of a lane. */
export interface Turn {
  lane: Lane;
  index: number;
  job: QueuedJob;
}

/** Hands out the jobs of some lanes in the order in which they should start. */
export interface Line {
  /** Whose turn it is. Follow it with `take` or `pass`. */
  peek(): Turn | undefined;
  /** The job has its place, and the next of its lane joins the line. */
  take(): void;
  /** The job cannot start, and so its whole lane leaves the line. */
  pass(): void;
}

type Moment = Pick<Snapshot, 'nowMs' | 'waiting'>;

/** Shares are sums of fractions, so equal ones can differ in their last digits. */
const ROUNDING = 1e-9;

const firstTurn = (lane: Lane): Turn => ({ lane, index: 0, job: lane.jobs[0] });

function moveOn(turns: Heap<Turn>, staysInLine: boolean): void {
  const turn = turns.first as Turn;
  const next = staysInLine ? turn.lane.jobs[++turn.index] : undefined;
  if (next) {
    turn.job = next;
    turns.firstChanged();
  } else {
    turns.pop();
  }
}

function lineBy(compare: (a: QueuedJob, b: QueuedJob) => number, lanes: Lane[]): Line {
  const turns = new Heap<Turn>((a, b) => compare(a.job, b.job), lanes.map(firstTurn));
  return { peek: () => turns.first, take: () => moveOn(turns, true), pass: () => moveOn(turns, false) };
}

/** One person's jobs of one size, ranked by the first of them. */
interface Contender {
  turns: Heap<Turn>;
  holding: Holding;
  job: QueuedJob;
  /** `holding.share` when this was ranked. */
  share: number;
  isOverdue: boolean;
  /** It is overdue, and ageing has not given its owner an equal share already. */
  jumps: boolean;
  nextSinceMs: number;
}

const trueFirst = (a: boolean, b: boolean): number => Number(b) - Number(a);
const byTurn = (a: Contender, b: Contender): number => a.nextSinceMs - b.nextSinceMs || byArrival(a.job, b.job);

/** Who gets a slot that both could use. */
const forSameSize = (a: Contender, b: Contender): number =>
  trueFirst(a.jumps, b.jumps) ||
  (a.jumps ? byTurn(a, b) : 0) ||
  a.share - b.share ||
  trueFirst(a.isOverdue, b.isOverdue) ||
  a.job.limitMs - b.job.limitMs ||
  byTurn(a, b);

/**
 * Between sizes there is no one slot to give, and keeping strictly to shares would put a five-minute job behind a
 * week-long one because its owner has something running. So below an equal share, what someone holds only lengthens
 * their limit, by once more for each job of that size that it amounts to. At an equal share they go last.
 */
function acrossSizes(shares: Shares, equalShare: number): (a: Contender, b: Contender) => number {
  const surplus = ({ share }: Contender): number => (share >= equalShare ? share : 0);
  const weighedLimit = ({ job, share }: Contender): number => job.limitMs * (1 + share / shares.shareOf(job));
  return (a, b) =>
    trueFirst(a.jumps, b.jumps) ||
    (a.jumps ? byArrival(a.job, b.job) : 0) ||
    surplus(a) - surplus(b) ||
    trueFirst(a.isOverdue, b.isOverdue) ||
    weighedLimit(a) - weighedLimit(b) ||
    byTurn(a, b);
}

function fairLine(lanes: Lane[], shares: Shares, { nowMs, waiting }: Moment): Line {
  const equalShare = 1 / new Set(lanes.map(({ jobs }) => jobs[0].personId)).size - ROUNDING;
  const compareSizes = acrossSizes(shares, equalShare);
  const amongOwn = ({ job: a }: Turn, { job: b }: Turn): number =>
    (isOverdue(a, nowMs) || isOverdue(b, nowMs) ? 0 : a.limitMs - b.limitMs) || byArrival(a, b);

  function rank(contender: Contender): Contender {
    const { job } = contender.turns.first as Turn;
    const { share, overdueShare, youngestOverdue = job } = contender.holding;
    contender.job = job;
    contender.share = share;
    contender.isOverdue = isOverdue(job, nowMs);
    // Without the cap, one person's old array would shut everyone else out. A job that its owner's own overdue jobs
    // have overtaken is exempt, or it would starve behind them.
    contender.jumps = contender.isOverdue && (overdueShare < equalShare || byArrival(job, youngestOverdue) < 0);
    contender.nextSinceMs = waiting.nextSinceMs(job);
    return contender;
  }

  function contenderOf(own: Lane[]): Contender {
    const turns = new Heap(amongOwn, own.map(firstTurn));
    const { job } = turns.first as Turn;
    return rank({
      turns,
      holding: shares.of(job.personId),
      job,
      share: 0,
      isOverdue: false,
      jumps: false,
      nextSinceMs: 0,
    });
  }

  const sizes = [...Map.groupBy(lanes, ({ size }) => size).values()].map(
    (alike) => new Heap(forSameSize, [...Map.groupBy(alike, ({ jobs }) => jobs[0].personId).values()].map(contenderOf)),
  );
  let leading: Heap<Contender> | undefined;

  function leave(staysInLine: boolean): void {
    const contender = leading?.first as Contender;
    moveOn(contender.turns, staysInLine);
    if (contender.turns.first) {
      rank(contender);
      leading?.firstChanged();
    } else {
      leading?.pop();
    }
  }

  return {
    peek() {
      leading = undefined;
      for (const size of sizes) {
        // Shares only grow during a pass, so a stale rank need only be put right when it comes to the front.
        while (size.first && size.first.share !== size.first.holding.share) {
          rank(size.first);
          size.firstChanged();
        }
        if (size.first && (!leading?.first || compareSizes(size.first, leading.first) < 0)) leading = size;
      }
      return leading?.first?.turns.first;
    },
    take: () => leave(true),
    pass: () => leave(false),
  };
}

/** Batch jobs in the pool's order. The caller adds each job that it takes to `shares`. */
export const batchLine = (pool: Pool, lanes: Lane[], shares: Shares, moment: Moment): Line =>
  pool.order === 'arrival' ? lineBy(byArrival, lanes) : fairLine(lanes, shares, moment);

/** Somebody sits waiting for each notebook, so limits do not reorder them: whoever holds less, then who came first. */
export function notebookOrder(pool: Pool, lanes: Lane[], shares: Shares): Turn[] {
  const turns: (Turn & { share: number })[] = [];
  for (const lane of lanes) {
    let share = pool.order === 'arrival' ? 0 : shares.heldBy(lane.jobs[0].personId);
    for (let index = 0; index < lane.jobs.length; index++) {
      if (index > 0 && pool.order === 'fair') share += shares.shareOf(lane.jobs[0]);
      turns.push({ lane, index, job: lane.jobs[index] as QueuedJob, share });
    }
  }
  return turns.sort((a, b) => a.share - b.share || byArrival(a.job, b.job));
}

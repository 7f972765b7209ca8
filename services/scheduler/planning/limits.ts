import { formatSize } from '#policy/quantities.ts';
import type { QueuedJob, RunningJob } from './snapshot.ts';

/** A job that counts against its owner's limits and its team's turn. */
interface Claim {
  job: QueuedJob;
  node: string | null;
  /** `kept` is a waiting job whose turn nobody else may take. */
  state: 'running' | 'stopping' | 'kept';
  /** A job that ends by then is not in its way. */
  fromMs: number;
}

const NO_CLAIMS: readonly Claim[] = [];

const stillRuns = ({ state }: Claim): boolean => state !== 'kept';

function excess({ perUser, cpus, memoryBytes, gpus }: QueuedJob, others: readonly Claim[]): string | undefined {
  const { running, cpus: maxCpus, memoryBytes: maxMemory, gpus: maxGpus } = perUser;
  if (running !== undefined && others.length >= running) return `run ${running} ${running === 1 ? 'job' : 'jobs'}`;
  const total = { cpus, memoryBytes, gpus };
  for (const { job } of others) {
    total.cpus += job.cpus;
    total.memoryBytes += job.memoryBytes;
    total.gpus += job.gpus;
  }
  if (maxCpus !== undefined && total.cpus > maxCpus) return `hold ${maxCpus} cores`;
  if (maxMemory !== undefined && total.memoryBytes > maxMemory) return `hold ${formatSize(maxMemory)} of memory`;
  if (maxGpus !== undefined && gpus > 0 && total.gpus > maxGpus) return `hold ${maxGpus} GPUs`;
  return undefined;
}

export const hasTotals = ({ perUser: { running, cpus, memoryBytes, gpus } }: QueuedJob): boolean =>
  (running ?? cpus ?? memoryBytes ?? gpus) !== undefined;

/** Whether another job could take this one's turn. */
export const isBound = (job: QueuedJob): boolean =>
  job.teamId !== null || hasTotals(job) || job.perUser.nodes !== undefined;

/** Per-user totals, node caps, and the rule that one member of a team runs at a time. */
export class Limits {
  readonly #byPerson = new Map<number, Claim[]>();
  readonly #byTeam = new Map<number, Claim[]>();
  readonly #nowMs: number;

  constructor(nowMs: number) {
    this.#nowMs = nowMs;
  }

  count({ job, node, isStopping }: RunningJob): void {
    this.#add({ job, node, state: isStopping ? 'stopping' : 'running', fromMs: this.#nowMs });
  }

  /** Keeps a waiting job's share of its owner's limits, and its team's turn, from the jobs behind it. */
  keepTurn(job: QueuedJob, node: string | null = null, fromMs: number = this.#nowMs): void {
    if (isBound(job)) this.#add({ job, node, state: 'kept', fromMs });
  }

  isTurnKept({ personId, teamId }: QueuedJob): boolean {
    const isKept = (claims = NO_CLAIMS): boolean => !claims.every(stillRuns);
    return isKept(this.#byPerson.get(personId)) || (teamId !== null && isKept(this.#byTeam.get(teamId)));
  }

  /** Why a job may not start, wherever there is room. `afterStops` reckons without the jobs that are stopping. */
  obstacle(job: QueuedJob, afterStops = false): string | undefined {
    if (!isBound(job)) return undefined;
    const counts = (claim: Claim): boolean => this.#binds(claim, job) && !(afterStops && claim.state === 'stopping');
    const team = job.teamId === null ? undefined : this.#byTeam.get(job.teamId);
    const teammate = team?.find((claim) => claim.job.personId !== job.personId && counts(claim));
    if (teammate) {
      const doing = stillRuns(teammate) ? 'is running' : 'is next with';
      return `One member of a team runs at a time, and a teammate ${doing} job ${teammate.job.id}.`;
    }

    if (!hasTotals(job)) return undefined;
    const own = (this.#byPerson.get(job.personId) ?? NO_CLAIMS).filter(
      (claim) => claim.job.pool === job.pool && counts(claim),
    );
    const limit = excess(job, own);
    if (!limit) return undefined;
    const next = own.find((claim) => !stillRuns(claim));
    return `You may ${limit} at a time in this pool${next ? `, and your job ${next.job.id} is next` : ''}.`;
  }

  /** The only nodes that a job may use, if its owner has reached their cap. */
  nodesAllowed(job: QueuedJob): ReadonlySet<string> | undefined {
    const { nodes: cap } = job.perUser;
    if (cap === undefined) return undefined;
    const own = (this.#byPerson.get(job.personId) ?? NO_CLAIMS).filter(
      (claim) => claim.job.pool === job.pool && this.#binds(claim, job),
    );
    const nodes = new Set(own.flatMap(({ node }) => node ?? []));
    return nodes.size >= cap ? nodes : undefined;
  }

  #binds(claim: Claim, job: QueuedJob): boolean {
    return claim.job !== job && claim.fromMs < this.#nowMs + job.limitMs;
  }

  /** A job has one claim, so a new one replaces the turn that was kept for it. */
  #add(claim: Claim): void {
    const { personId, teamId } = claim.job;
    const earlier = this.#byPerson.get(personId)?.find(({ job, state }) => state === 'kept' && job === claim.job);
    if (earlier) {
      Object.assign(earlier, claim);
      return;
    }
    this.#byPerson.getOrInsert(personId, []).push(claim);
    if (teamId !== null) this.#byTeam.getOrInsert(teamId, []).push(claim);
  }
}

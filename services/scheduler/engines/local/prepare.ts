import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { LRUCache } from 'lru-cache';
import { distinct, indexBy, mustGet } from '#shared/collections.ts';
import { isAnyOf } from '#shared/db/rows.ts';
import { setting } from '#shared/settings.ts';
import type { Context } from '../../context.ts';
import type { Policy } from '../../policy.ts';
import type { CurrentRun, Db, Job, StoredSubmission } from '../../tables.ts';
import { type Identity, loadIdentities } from '../identity.ts';
import { freePort } from './ports.ts';

const LOOKUP_TIMEOUT_MS = 5000;

interface Owner {
  identity: Identity;
  isHomeOnOwnDisk: boolean;
}

export interface PlannedStart extends Pick<CurrentRun, 'node' | 'gpuSlots'> {
  job: Job;
}

export interface ReadyStart {
  jobId: string;
  runNumber: number;
  place: Omit<CurrentRun, 'startedAtMs'>;
  owner: Owner;
  submission: StoredSubmission;
}

/** A planned start that has to wait a little, and why. */
export interface PutOff {
  jobId: string;
  reason: string;
}

/** Remembered briefly, so that an array does not ask the host's directory once for each task. */
const hostGroups = new LRUCache<string, number[]>({
  max: 1000,
  ttl: 10_000,
  async fetchMethod(login) {
    const { stdout } = await promisify(execFile)('id', ['-G', '--', login], { timeout: LOOKUP_TIMEOUT_MS });
    return stdout.trim().split(' ').map(Number);
  },
});

/** Completes an identity from this host, or says why its person cannot run here yet. */
async function onThisHost(identity: Identity | undefined, ownDevice: number): Promise<Owner | string> {
  if (!identity) return 'Its owner has no account on this host yet.';
  const home = await stat(identity.home).catch(() => undefined);
  if (!home) return `Its owner's home, ${identity.home}, does not exist yet.`;
  const groups = identity.isHostUser ? await hostGroups.fetch(identity.login).catch(() => undefined) : [];
  if (!groups) return "This host could not look up its owner's groups.";
  return {
    identity: { ...identity, groups: distinct([...identity.groups, ...groups]) },
    isHomeOnOwnDisk: home.dev === ownDevice,
  };
}

async function promisedPorts(db: Db): Promise<Set<number>> {
  const running = await db
    .selectFrom('job')
    .select('run')
    .where('endedAt', 'is', null)
    .where('state', '=', 'running')
    .execute();
  return new Set(running.flatMap(({ run }) => run?.endpoint?.port ?? []));
}

async function loadSubmissions(db: Db, numbers: number[]): Promise<Map<number, StoredSubmission>> {
  const rows = await db.selectFrom('submission').selectAll().where(isAnyOf('number', numbers)).execute();
  return indexBy(rows, ({ number }) => number);
}

async function loadOwners(
  { db, stateDir }: Context,
  policy: Policy,
  personIds: number[],
): Promise<Map<number, Owner | string>> {
  const [known, { dev }] = await Promise.all([loadIdentities(db, policy, stateDir, personIds), stat(stateDir)]);
  return new Map(await Promise.all(personIds.map(async (id) => [id, await onThisHost(known.get(id), dev)] as const)));
}

/** Gathers what planned starts need before their runs are recorded, so that one that must wait loses nothing. */
export async function prepareStarts(
  context: Context,
  starts: PlannedStart[],
  policy: Policy,
  objectionTo: (job: Job, owner: Identity) => string | undefined,
): Promise<{ ready: ReadyStart[]; putOff: PutOff[] }> {
  const [submissions, owners] = await Promise.all([
    loadSubmissions(context.db, distinct(starts.map(({ job }) => job.number))),
    loadOwners(context, policy, distinct(starts.map(({ job }) => job.personId))),
  ]);
  const wantPorts = submissions.values().some(({ wantsPort }) => wantsPort);
  const ports = wantPorts ? await promisedPorts(context.db) : new Set<number>();

  async function prepare({ job, node, gpuSlots }: PlannedStart): Promise<ReadyStart | string> {
    const [submission, owner] = [submissions.get(job.number), mustGet(owners, job.personId)];
    if (!submission) return 'It is being erased.';
    if (typeof owner === 'string') return owner;
    const objection = objectionTo(job, owner.identity);
    if (objection) return objection;
    const port = submission.wantsPort ? await freePort(ports) : null;
    if (port === undefined) return 'This host has no free port for it.';
    if (port !== null) ports.add(port);
    const endpoint = port === null ? null : { host: setting('JOB_HOST') ?? '127.0.0.1', port };
    return { jobId: job.id, runNumber: job.runCount + 1, place: { node, gpuSlots, endpoint }, owner, submission };
  }

  const ready: ReadyStart[] = [];
  const putOff: PutOff[] = [];
  for (const start of starts) {
    const outcome = await prepare(start);
    if (typeof outcome === 'string') putOff.push({ jobId: start.job.id, reason: outcome });
    else ready.push(outcome);
  }
  return { ready, putOff };
}

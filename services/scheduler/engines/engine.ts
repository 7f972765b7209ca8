import type { Readable } from 'node:stream';
import type { Finding } from '#api/finding.ts';
import type { Difference } from '#api/scheduler/engine.ts';
import type { Wait } from '../planning/snapshot.ts';
import type { Job } from '../tables.ts';
import type { OutputPart } from './output.ts';

/** How far a cluster that keeps its own copy of the policy matches it. */
export interface SyncStatus {
  /** When the last comparison of all of it began. */
  lastSyncAt: Date | null;
  /** The policy has changed since then. */
  isBehind: boolean;
  differences: Difference[];
  error: string | null;
}

export interface NodeState {
  state: 'down' | 'drained';
  reason: string;
}

/**
 * What puts jobs on machines. The tables say what should be: a waiting job is to be started, and one with a
 * `stopRequest` is to be stopped. An engine brings the machines into line, and reports through `jobs/runs.ts`.
 * Admission and the ledger sit above this seam, so they are the same on every engine.
 */
export interface Engine {
  /** Whether jobs run as their own users. Where they cannot, only admins may submit. */
  readonly switchesUser: boolean;
  /** What this engine enforces and what it cannot, for start-up and `GET /v1/engine`. */
  findings(): Finding[];
  /** The site or a course has changed. Changes to jobs reach an engine through `JOBS_CHANNEL`. */
  wake(): void;
  waitOf(jobId: string): Wait | undefined;
  readOutput(job: Job, part: OutputPart): Promise<Readable | string>;
  /** Only an engine that copies the policy elsewhere has one. */
  syncStatus?(): SyncStatus | undefined;
  /** The cluster's account names that a new course must not take. */
  foreignAccounts?(): Promise<string[]>;
  /** The nodes that the cluster itself holds to be unavailable. */
  nodeStates?(): ReadonlyMap<string, NodeState>;
  /** The nodes of a running job that spans several. Its run names only the first. */
  nodesOf?(jobId: string): string[] | undefined;
  /** Lets go of the machines. Running jobs go on. */
  stop(): Promise<void>;
}

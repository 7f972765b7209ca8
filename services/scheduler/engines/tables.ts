import type { Migrations } from '#shared/db/migrate.ts';

/** Ties a job to Slurm's. Slurm tells the runs of a job apart by their submit times, which rise with each requeue. */
export interface SlurmLink {
  jobId: string;
  slurmId: string;
  /** Until Slurm has confirmed that its job is over. */
  isOpen: boolean;
  /** Every run submitted up to here is in the ledger. */
  settledMs: number;
  /** The submit time of the run under way. */
  runningMs: number | null;
  /** The time limit and resources as Slurm was last told them, by scontrol's keys. */
  shape: Record<string, string>;
  /** Bursar stops it for its time limit, which Slurm records as a cancel. */
  isOverdue: boolean;
  /** Where a job that was sent straight to Slurm writes. */
  outputPath: string | null;
}

export interface EngineTables {
  slurmLink: SlurmLink;
  /** One row: how far Slurm's accounting has been searched for jobs. */
  slurmCursor: { id: true; searchedTo: Date };
  /** One row while Slurm may hold accounts of Bursar's. */
  slurmTenancy: { id: true };
}

export const engineMigrations: Migrations = {
  slurm: `
    create table slurm_link (
      job_id text primary key,
      slurm_id text not null,
      is_open boolean not null,
      settled_ms bigint not null,
      running_ms bigint,
      shape json not null,
      is_overdue boolean not null,
      output_path text
    );
    create index on slurm_link (slurm_id);
    create unique index on slurm_link (slurm_id) where is_open;

    create table slurm_cursor (id boolean primary key check (id), searched_to timestamptz not null);
  `,
  slurmTenancy: 'create table slurm_tenancy (id boolean primary key check (id))',
};

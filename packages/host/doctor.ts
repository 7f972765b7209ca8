import { existsSync, mkdtempDisposableSync, readFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AccountsApi } from '#api/accounts.ts';
import type { Finding } from '#api/finding.ts';
import { formatSize } from '#policy/quantities.ts';
import type { Node } from '#policy/site/pools.ts';
import { readSite, type SiteDocument } from '#policy/site.ts';
import { confinementFindings } from '#services/scheduler/engines/local/findings.ts';
import { probeHost } from '#services/scheduler/engines/local/probe.ts';
import { slurmFindings } from '#services/scheduler/engines/slurm/doctor.ts';
import { storageFindings } from '#services/storage/findings.ts';
import { sum } from '#shared/collections.ts';
import { readSiteFile } from '#shared/documents/site-file.ts';
import { peerClient } from '#shared/http/peers.ts';
import { errorMessage } from '#shared/problem.ts';
import { addressOf, SECRET_FILE, setting, stateDir } from '#shared/settings.ts';
import { hostFindings } from './doctor-host.ts';
import { formatFindings } from './doctor-report.ts';
import { describeThisMachine, usableMemoryBytes } from './this-machine.ts';

export interface DoctorOptions {
  site?: string;
  dir?: string;
  json?: boolean;
}

async function runningSite(dir: string): Promise<SiteDocument> {
  const secret = setting('SECRET') ?? readFileSync(join(dir, SECRET_FILE), 'utf8').trim();
  return peerClient<AccountsApi>(addressOf('accounts', dir), secret)('GET /v1/site');
}

async function siteToCheck(file: string | undefined, dir: string): Promise<[SiteDocument, Finding]> {
  const subject = 'site';
  try {
    const site = await (file === undefined ? runningSite(dir) : readSiteFile(file));
    return [site, { subject, level: 'ok', detail: `Checking for ${site.name}, from ${file ?? 'the running Bursar'}.` }];
  } catch (error) {
    const standIn = 'Checking for this machine, as a first start would describe it.';
    if (file !== undefined)
      return [
        describeThisMachine(),
        { subject, level: 'error', detail: errorMessage(error), fix: `Correct the file. ${standIn}` },
      ];
    if (!existsSync(join(dir, SECRET_FILE))) return [describeThisMachine(), { subject, level: 'ok', detail: standIn }];
    const detail = `Bursar does not answer in ${dir}, so its stored site is not known. ${standIn}`;
    return [describeThisMachine(), { subject, level: 'warning', detail, fix: 'Start Bursar, or give --site FILE.' }];
  }
}

function capacityFinding(nodes: Node[]): Finding {
  const [cpus, memory] = [sum(nodes, (node) => node.cpus), sum(nodes, (node) => node.memoryBytes)];
  const detail =
    `The site declares ${cpus} cores and ${formatSize(memory)}, ` +
    `and this host has ${availableParallelism()} and ${formatSize(usableMemoryBytes())}.`;
  if (cpus <= availableParallelism() && memory <= usableMemoryBytes())
    return { subject: 'capacity', level: 'ok', detail };
  const fix = 'That suits a rehearsal. For real work, declare only what is there, or use the slurm engine.';
  return { subject: 'capacity', level: 'warning', detail, fix };
}

/** The trial jobs run in a directory of their own, so that a running Bursar is not disturbed. */
async function localFindings(nodes: Node[]): Promise<Finding[]> {
  using scratch = mkdtempDisposableSync(join(tmpdir(), 'bursar-doctor-'));
  return [capacityFinding(nodes), ...confinementFindings(await probeHost(scratch.path), nodes)];
}

/** Prints what is right and wrong with this host. Only an error, not a warning, fails the command. */
export async function doctor(options: DoctorOptions): Promise<void> {
  const dir = stateDir(options.dir);
  const [document, siteFinding] = await siteToCheck(options.site, dir);
  const site = readSite(document);
  const nodes = [...site.pools.values()].flatMap((pool) => pool.nodes);
  const findings = [
    ...(await hostFindings(dir)),
    siteFinding,
    ...(await (site.engine === 'slurm' ? slurmFindings(site, dir) : localFindings(nodes))),
    ...(await storageFindings(document, dir)),
  ];
  console.log(options.json ? JSON.stringify({ findings }, null, 2) : formatFindings(findings).join('\n'));
  if (findings.some(({ level }) => level === 'error')) process.exitCode = 1;
}

import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import type { AccountsApi } from '#api/accounts.ts';
import type { Client } from '#api/request.ts';
import type { SiteDocument } from '#policy/site.ts';
import { readSiteFile } from '#shared/documents/site-file.ts';
import { peerClient } from '#shared/http/peers.ts';
import { shippedFile } from '#shared/package-root.ts';
import { errorCode } from '#shared/problem.ts';
import {
  ADMIN_TOKEN_FILE,
  addressOf,
  environmentWithFilesRead,
  ownAddress,
  SECRET_FILE,
  type ServiceName,
  setting,
  stateDir,
  URL_FILE,
} from '#shared/settings.ts';
import { canReach, type HostAccount } from './account.ts';
import { exampleTour, loadExampleCourse } from './example.ts';
import { holdGatewaySocket } from './gateway-socket.ts';
import { stopSignal } from './serve.ts';
import { privatePostgres, privateRedis } from './servers.ts';
import { claimStateDir, keptSecret, prepareStateDir } from './state-dir.ts';
import { type Program, Supervised } from './supervisor.ts';
import { takeReadyNotice } from './systemd.ts';
import { describeThisMachine } from './this-machine.ts';
import { welcome } from './welcome.ts';

const ENTRY = shippedFile('bin/bursar.js');
const PROBE_TIMEOUT_MS = 10_000;

export interface UpOptions {
  dir?: string;
  site?: string;
  host: string;
  /** 0 takes any free port. */
  port: number;
  example?: boolean;
}

type StartTogether = (...programs: Program[]) => Promise<void>;

async function answersReady(address: string): Promise<boolean> {
  const options = { path: '/readyz', signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) };
  // The certificate names the public host, not the address that is probed, and nothing secret is sent.
  const request = address.startsWith('/')
    ? http.get({ ...options, socketPath: address })
    : (address.startsWith('https') ? https : http).get(address, { ...options, rejectUnauthorized: false });
  const [response] = await once(request, 'response');
  return response.resume().statusCode === 200;
}

/** The account for the services that need no root, unless Bursar is installed where only root can read it. */
function unprivileged(account: HostAccount | undefined): HostAccount | undefined {
  if (!account || (canReach(account, '-r', ENTRY) && canReach(account, '-x', process.execPath))) return account;
  console.error(
    `Only root can read ${ENTRY} or Node, so the gateway and accounts run as root too. Install under /opt to avoid that.`,
  );
  return undefined;
}

/** Applies the site file, or keeps the stored site, or the first time describes this machine. */
async function settleSite(
  accounts: Client<AccountsApi>,
  fromFile: SiteDocument | undefined,
): Promise<{ site: SiteDocument; isFirst: boolean }> {
  const stored = await accounts('GET /v1/site').catch((error) => {
    if (errorCode(error) !== 'no_site') throw error;
  });
  const site = fromFile ?? (stored || describeThisMachine());
  if (site !== stored) await accounts('PUT /v1/site', { body: site });
  return { site, isFirst: !stored };
}

async function startEverything(options: UpOptions, dir: string, startTogether: StartTogether): Promise<void> {
  const siteFromFile = options.site === undefined ? undefined : await readSiteFile(options.site);
  const account = prepareStateDir(dir);
  await claimStateDir(dir);
  const { url, fd } = await holdGatewaySocket(options.host, options.port);
  await writeFile(join(dir, URL_FILE), `${url}\n`);

  const postgres = setting('DATABASE_URL') ? undefined : await privatePostgres(dir, account);
  const redis = setting('REDIS_URL') ? undefined : privateRedis(dir, account);
  await startTogether(...[postgres, redis].flatMap((server) => server?.program ?? []));

  const secret = setting('SECRET') ?? keptSecret(join(dir, SECRET_FILE));
  const tokenFile = join(dir, ADMIN_TOKEN_FILE);
  const env = {
    // Left to itself, glibc raises this after a large answer, and then keeps the memory of later ones for good.
    MALLOC_MMAP_THRESHOLD_: '131072',
    ...environmentWithFilesRead(),
    BURSAR_DIR: dir,
    BURSAR_SECRET: secret,
    BURSAR_GATEWAY_URL: url,
    BURSAR_DATABASE_URL: postgres?.url ?? setting('DATABASE_URL'),
    BURSAR_REDIS_URL: redis?.url ?? setting('REDIS_URL'),
  };
  const service = (name: ServiceName, runsAs?: HostAccount, extraEnv?: NodeJS.ProcessEnv): Program => ({
    name,
    command: [process.execPath, ENTRY, 'serve', name],
    env: { ...env, ...extraEnv },
    account: runsAs,
    isReady: () => answersReady(name === 'gateway' ? url : ownAddress(name, dir)),
  });
  const lesser = unprivileged(account);
  await startTogether(
    service('accounts', lesser, { BURSAR_ADMIN_TOKEN: keptSecret(tokenFile) }),
    service('scheduler'),
    service('storage'),
  );

  // The gateway comes last, so that nobody is let in before the site is in effect.
  const accounts = peerClient<AccountsApi>(addressOf('accounts', dir), secret);
  const { site, isFirst } = await settleSite(accounts, siteFromFile);
  const showsExample = options.example && isFirst && !siteFromFile;
  if (showsExample) await loadExampleCourse(accounts);
  await startTogether({ ...service('gateway', lesser), socket: fd });

  const lines = await welcome(url, dir, secret);
  console.log([...lines, ...(showsExample ? [exampleTour(url, tokenFile, site)] : [])].join('\n'));
}

/** Starts Postgres, Redis and the four services, keeps them running, and stops them in reverse order on a signal. */
export async function up(options: UpOptions): Promise<void> {
  process.umask(0o022);
  const dir = stateDir(options.dir);
  const stages: Supervised[][] = [];
  const stopped = stopSignal();
  const announceReady = takeReadyNotice();
  let isStopping = false;

  const startTogether: StartTogether = async (...programs) => {
    if (isStopping) return;
    const stage = programs.map((program) => new Supervised(program, dir));
    stages.unshift(stage);
    await Promise.all(stage.map((each) => each.ready()));
  };
  try {
    await Promise.race([stopped, startEverything(options, dir, startTogether).then(announceReady)]);
    await stopped;
  } finally {
    isStopping = true;
    for (const stage of stages) await Promise.all(stage.map((each) => each.stop()));
  }
}

/*
 * A sweep beside the script that sites write themselves, run one user at a time and on all cores. Each gets a fresh
 * copy of the same ext4 image, so it needs root.
 *
 *   node tests/bench/sweep.ts [--scale 10] [--rounds 3] [--users 200]
 */
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { removeTree, scratchDir, startBursar } from '../support/bursar.ts';
import { course } from '../support/fixtures.ts';
import { siteWith, storageOf, workersOf } from '../support/storage.ts';
import { until } from '../support/wait.ts';
import { figure, median, printTable, summary, timed } from './support/figures.ts';
import { plantForest } from './sweep/forest.ts';

const { values } = parseArgs({
  options: {
    scale: { type: 'string', default: '1' },
    rounds: { type: 'string', default: '3' },
    users: { type: 'string', default: '200' },
  },
});
const fileCount = Math.round(300_000 * Number(values.scale));
const logins = Array.from({ length: Number(values.users) }, (_, index) => `user${index}`);
/** About 1.2 kB a file is in use, so the largest users fall in the top tier and most in the bottom one. */
const [small, medium] = [1, 5].map((share) => Math.round((share * 1200 * fileCount) / logins.length));

const dir = scratchDir();
const [pristine, copy, scratch] = ['pristine.img', 'copy.img', 'scratch'].map((name) => join(dir, name));
const sh = (script, ...args) => execFileSync('sh', ['-ec', script, 'sh', ...args], { encoding: 'utf8' });
const mount = (image) => sh('mount -o loop "$1" "$2"', image, scratch);
const filesLeft = () => Number(sh('find "$1"/user* -type f | wc -l', scratch));
const peakMegabytes = (pid) => readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1] * 1024e-6;

/** Of a process, or with `from` 13 of its children that have ended. */
function cpuSeconds(pid, from = 11) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[from]) + Number(fields[from + 1])) / 100;
}

function spentSoFar(service) {
  const running = [service, ...workersOf(service)].reduce((total, pid) => total + cpuSeconds(pid), 0);
  return running + cpuSeconds(service, 13) + cpuSeconds('self', 13);
}

function siteScript(watersheds, jobs) {
  const [oldest, older, old] = watersheds.map((ms) => `@${ms / 1000}`);
  const perUser = `for top; do
    bytes=$(du -sxB1 "$top"); bytes=$((\${bytes%%[!0-9]*} - 4096))
    if [ $bytes -lt ${small} ]; then t=${oldest}; elif [ $bytes -le ${medium} ]; then t=${older}; else t=${old}; fi
    find "$top" -xdev -mindepth 1 ! -newerct $t \\( ! -type d -o -empty \\) -delete
  done`;
  sh(`ls -d "$1"/user* | xargs ${jobs > 1 ? `-P${jobs} -n4` : ''} sh -c "$2" sh`, scratch, perUser);
}

chmodSync(dir, 0o755);
mkdirSync(scratch);
sh(
  'truncate -s "$2" "$1"; mkfs.ext4 -q -N "$3" -E lazy_itable_init=0 "$1"',
  pristine,
  String(fileCount * 2500 + 2 ** 28),
  String(Math.round(fileCount * 1.2) + 5000),
);
mount(pristine);
const bursar = await startBursar({ site: siteWith({ scratch: { path: scratch } }) });
const lockHolder = new pg.Client(bursar.databaseUrl);
try {
  // Bursar's rounds of measuring would warm the cache for some contenders and take a core from others.
  await lockHolder.connect();
  await lockHolder.query("select pg_advisory_lock(hashtext('storage.usage'))");
  const storage = storageOf(bursar);
  await bursar.admin.post('/v1/courses', course('bench', { students: logins }));
  const watersheds = await plantForest(
    logins.map((login) => join(scratch, login)),
    fileCount,
  );
  // The night before, which deletes nothing and leaves its census on the image.
  await storage.sweep();
  const planted = filesLeft();
  const peaks = { service: 0, worker: 0 };

  async function bursarSweep() {
    // The gateway may have closed this process's connection while the scripts ran.
    await bursar.ready();
    const [oldest, older, old] = watersheds.map((ms) => `${(Date.now() - ms) / 1000}s`);
    const retention = [{ below: `${small}B`, maxAge: oldest }, { upTo: `${medium}B`, maxAge: older }, { maxAge: old }];
    await storage.configure({ scratch: { path: scratch, retention } });
    const { id, startedAt } = await bursar.admin.post('/v1/storage/sweeps');
    const endOf = async () =>
      (await lockHolder.query('select ended_at from storage.sweep where id = $1', [id])).rows[0].ended_at;
    const endedAt = await until('the sweep is over', endOf, 3_600_000);
    const service = bursar.pidOf('storage');
    peaks.service = Math.max(peaks.service, peakMegabytes(service));
    peaks.worker = Math.max(peaks.worker, ...workersOf(service).map(peakMegabytes));
    return endedAt - Date.parse(startedAt);
  }

  const contenders = {
    'du and find, one user at a time': () => timed(() => siteScript(watersheds, 1)),
    'du and find, on all cores': () => timed(() => siteScript(watersheds, availableParallelism())),
    Bursar: bursarSweep,
  };
  const seconds = Object.keys(contenders).map(() => []);
  const cpu = seconds.map(() => []);
  const outcomes = new Set();
  for (let round = 0; round < Number(values.rounds); round++) {
    for (const [index, contend] of Object.values(contenders).entries()) {
      // Another mount namespace may keep an image mounted, so it is flushed first and never written over.
      sh('mount -o remount,ro "$1"; umount "$1"', scratch);
      sh('rm -f "$2"; cp --sparse=always "$1" "$2"; sync "$2"', pristine, copy);
      mount(copy);
      const before = spentSoFar(bursar.pidOf('storage'));
      seconds[index].push((await contend()) / 1000);
      cpu[index].push(spentSoFar(bursar.pidOf('storage')) - before);
      outcomes.add(planted - filesLeft());
    }
  }
  if (outcomes.size > 1) throw new Error(`The contenders deleted different numbers of files: ${[...outcomes]}`);

  console.log(`${planted} files of ${logins.length} users; each contender deleted ${[...outcomes]}.\n`);
  const speed = (index) => figure(median(seconds[0]) / median(seconds[index]));
  printTable(
    ['', 'Seconds', 'Speed', 'CPU seconds, without Postgres'],
    Object.keys(contenders).map((name, index) => [name, summary(seconds[index]), speed(index), summary(cpu[index])]),
  );
  console.log(`\nPeak memory: the service ${figure(peaks.service)} MB, a worker ${figure(peaks.worker)} MB.`);
} finally {
  await lockHolder.end();
  await bursar.stop();
  spawnSync('umount', [scratch]);
  removeTree(dir);
}

import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run as runProgram } from '../../support/cli.ts';
import { startSlurm } from '../../support/slurm.ts';
import { until } from '../../support/wait.ts';
import { repeated, timed } from '../support/figures.ts';
import { load } from '../support/wrk.ts';
import { LAUNCHES, STUDENTS, site, stampScript, submitToRunning, TEAMS, TRIVIAL_JOBS } from './setting.ts';

/** Slurm alone and at its quickest: no submit hook, and every scheduling delay off. */
const TUNED = [
  'JobSubmitPlugins=""',
  'SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1',
  'PreemptType=preempt/qos',
  'PreemptMode=REQUEUE',
  'DefMemPerCPU=1024',
  'MaxJobCount=100000',
];
const CHECKS = 2000;

async function provision({ dir, run }) {
  const lines = [
    ...["Cluster - 'test'", "Parent - 'root'", "Account - 'aml'", "Parent - 'aml'"],
    ...TEAMS.map(([team]) => `Account - '${team}':GrpJobs=1:GrpTRESMins=gres/gpu=6000`),
    ...TEAMS.flatMap(([team, members]) => [`Parent - '${team}'`, ...members.map((login) => `User - '${login}'`)]),
  ];
  writeFileSync(join(dir, 'course.cfg'), `${lines.join('\n')}\n`);
  const ms = await timed(() => run('sacctmgr', '-i', 'load', join(dir, 'course.cfg')));
  const loaded = (await run('sacctmgr', '-nP', 'list', 'assoc', 'format=user')).match(/^student/gm).length;
  if (loaded !== STUDENTS.length) throw new Error(`Slurm loaded ${loaded} students`);
  return ms;
}

async function checksPerSecond({ dir, run }) {
  writeFileSync(
    join(dir, 'teams'),
    Array.from({ length: CHECKS }, (_, index) => TEAMS[index % TEAMS.length][0]).join('\n'),
  );
  const sshare = ['sshare', '-nP', '-o', 'account,grptresmins,grptresraw', '-A'];
  return CHECKS / ((await timed(() => run('xargs', '-a', join(dir, 'teams'), '-P4', '-n1', ...sshare))) / 1000);
}

/** Held jobs, which Slurm need not schedule, with the better of few and many connections. */
async function submitsPerSecond({ dir, rest, run, users }, login) {
  const headers = { 'content-type': 'application/json', 'x-slurm-user-name': login, 'x-slurm-user-token': rest.token };
  const job = {
    account: 'bench',
    partition: 'main',
    time_limit: 60,
    hold: true,
    environment: { A: '1' },
    current_working_directory: users.homeOf(login),
  };
  const requests = [
    { method: 'POST', path: '/slurm/v0.0.38/job/submit', headers, body: { script: '#!/bin/sh\ntrue', job } },
  ];
  const rates = [];
  for (const connections of [4, 64]) {
    rates.push((await load({ url: rest.url, requests, connections, seconds: 2, dir })).perSecond);
    await run('scancel', '--user', login);
  }
  return Math.max(...rates);
}

export async function measureSlurm() {
  const cluster = await startSlurm({ site, conf: TUNED, rest: true });
  try {
    const { run, users } = cluster;
    const [owner, newcomer] = users.add(2);
    const provisionMs = await provision(cluster);
    await run('sacctmgr', '-i', 'add', 'qos', 'low');
    await run('sacctmgr', '-i', 'add', 'qos', 'high', 'Priority=100', 'Preempt=low');
    await run('sacctmgr', '-i', 'add', 'account', 'bench', 'QOS=low,high', 'DefaultQOS=low');
    await run('sacctmgr', '-i', 'add', 'user', `${owner},${newcomer}`, 'account=bench');

    // Started straight under the user's ids, so that nothing but Slurm's own command is timed.
    const idsOf = (login) => ({
      uid: Number(execFileSync('id', ['-u', login])),
      gid: Number(execFileSync('id', ['-g', login])),
    });
    const options = new Map(
      [owner, newcomer].map((login) => [
        login,
        { ...idsOf(login), cwd: users.homeOf(login), env: { PATH: '/usr/bin:/bin', ...cluster.env } },
      ]),
    );
    async function as(login, program, ...args) {
      const { code, stderr } = await runProgram(
        [program, '-A', 'bench', '-p', 'main', '-t', '60', ...args],
        options.get(login),
      );
      if (code !== 0) throw new Error(`${program}: ${stderr}`);
    }
    const idle = () => until('Slurm is idle', async () => (await run('squeue', '-h')) === '', 120_000);
    const stamp = join(users.homeOf(newcomer), 'stamp');
    const launches = (submit, prepare = idle) =>
      repeated(LAUNCHES, () => prepare().then(() => submitToRunning(stamp, submit)));

    const wholeNode = ['-w', 'n01', '--gres=gpu:2'];
    async function occupy() {
      const begun = join(users.homeOf(owner), 'begun');
      await run('scancel', '--user', owner);
      await idle();
      rmSync(begun, { force: true });
      await as(owner, 'sbatch', ...wholeNode, '-o', '/dev/null', '--wrap', 'touch begun; exec sleep 600');
      await until('the victim runs', () => existsSync(begun));
    }

    const figures = {
      provisionMs: [provisionMs],
      checks: [await checksPerSecond(cluster)],
      launchMs: await launches(() => as(newcomer, 'sbatch', '-o', '/dev/null', '--wrap', stampScript(stamp))),
      srunMs: await launches(() => as(newcomer, 'srun', 'sh', '-c', stampScript(stamp))),
      preemptMs: await launches(
        () => as(newcomer, 'srun', '-q', 'high', ...wholeNode, 'sh', '-c', stampScript(stamp)),
        occupy,
      ),
    };
    await run('scancel', '--user', owner);
    await idle();
    const arrayMs = await timed(() =>
      as(owner, 'sbatch', '-a', `1-${TRIVIAL_JOBS}`, '-o', '/dev/null', '--wrap', 'true').then(idle),
    );
    return {
      ...figures,
      trivial: [TRIVIAL_JOBS / (arrayMs / 1000)],
      submits: [await submitsPerSecond(cluster, owner)],
    };
  } finally {
    await cluster.stop();
  }
}

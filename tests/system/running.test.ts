import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startBursar } from '../support/bursar.ts';
import { runUntilFile } from '../support/fixtures.ts';
import { isRunning, openLab, roomySite, uniqueSleep } from '../support/running.ts';
import { jobWhen, until } from '../support/wait.ts';

let bursar;
let lab;
beforeAll(async () => {
  bursar = await startBursar({ site: roomySite(), env: { BURSAR_JOB_MAX_OUTPUT: '64KiB', BURSAR_LEAK: 'x' } });
  lab = await openLab(bursar, ['runner', 'homeless']);
});
afterAll(() => bursar?.stop());

describe('a job', () => {
  test('gets the variables it was given, under any name, and the basics, and nothing of the service', async () => {
    const env = { UID: 'a', RANDOM: 'b', SHELLOPTS: 'c', IFS: '1', _: 'd', V0: '', fields: '$(id) \'"\\\n$V1 é' };
    const { id, output } = await lab.run({ command: ['env', '-0'], env });
    const seen = Object.fromEntries(
      output
        .split('\0')
        .filter(Boolean)
        .map((line) => line.split(/=(.*)/s, 2)),
    );

    expect(seen).toMatchObject({ ...env, HOME: lab.homeOf(), USER: 'runner', BURSAR_JOB_ID: id });
    expect(
      Object.keys(seen)
        .filter((name) => !(name in env) && name !== 'TMPDIR')
        .sort()
        .join(' '),
    ).toBe(
      'BURSAR_ACCOUNT BURSAR_END_TIME BURSAR_JOB_ID BURSAR_RESTART_COUNT CUDA_VISIBLE_DEVICES HOME LANG LOGNAME ' +
        'OMP_NUM_THREADS PATH SHELL USER',
    );
    expect(Math.abs(Number(seen.BURSAR_END_TIME) - Date.now() / 1000 - 300)).toBeLessThan(60);
  });

  test('starts in its home with no signal ignored, no stray descriptor, and a /dev/stderr that it can open', async () => {
    const { output } = await lab.run('pwd; grep SigIgn /proc/self/status; ls /proc/self/fd >/dev/stderr');
    expect(output).toBe(`${lab.homeOf()}\nSigIgn:\t0000000000000000\n0\n1\n2\n3\n`);
  });

  test('is reached at its endpoint on the port that it was given', async () => {
    const serve = "require('http').createServer((_, r) => r.end('hello')).listen(process.env.BURSAR_PORT)";
    const { id } = await lab.submit({ command: [process.execPath, '-e', serve], port: true });
    const { endpoint } = await jobWhen(bursar.admin, id, 'running');
    const answer = await until('it listens', () => fetch(`http://${endpoint.host}:${endpoint.port}`));
    expect(await answer.text()).toBe('hello');
    await bursar.admin.delete(`/v1/jobs/${id}`);
  });

  test.each([
    ['no interpreter', '[[ a ]] && echo fine'],
    ['an interpreter with an argument', '#!/usr/bin/env sh\necho fine'],
    ['a byte order mark and CRLF', '\uFEFF#!/bin/sh\r\necho fine\r\n'],
  ])('runs a script with %s', async (_, script) => {
    expect(await lab.run(script)).toMatchObject({ state: 'completed', output: 'fine\n' });
  });

  test('gets its arguments as they were given', async () => {
    const words = ['', "'; exit 1 #", '$(id) `id` \\', 'two\nlines\n}', '*', 'Ł\u0081\u0088'];
    expect((await lab.run({ command: ['printf', '%s|', ...words] })).output).toBe(`${words.join('|')}|`);
  });

  test('runs a command whose name has an equals sign', async () => {
    await lab.run("printf '#!/bin/sh\\necho fine' >lr=3; chmod +x lr=3");
    expect((await lab.run({ command: ['./lr=3'] })).output).toBe('fine\n');
  });

  test.each([
    [{ command: ['no-such-program'] }, 127, 'The command no-such-program was not found.'],
    [{ command: ['cd'] }, 127, 'The command cd was not found.'],
    [{ command: ['/etc/passwd'] }, 126, 'The command /etc/passwd is not an executable file.'],
    [{ script: '#!/bin/nosh\n' }, 127, 'The command /bin/nosh was not found.'],
    [{ command: ['true'], workdir: '/no/where' }, 126, 'Its working directory /no/where does not exist'],
    [{ script: 'exit 127' }, 127, 'It exited with code 127.'],
  ])('says why %j failed', async (job, exitCode, reason) => {
    expect(await lab.run(job)).toMatchObject({ state: 'failed', exitCode, reason: expect.stringContaining(reason) });
  });

  test('waits while its home does not exist, and holds up nobody else', async () => {
    const home = lab.homeOf('homeless');
    renameSync(home, `${home}.away`);
    const waiting = await lab.submit({ user: 'homeless', command: ['true'] });
    await jobWhen(bursar.admin, waiting.id, ({ reason }) => reason?.includes('does not exist yet'));
    expect((await lab.run('true')).state).toBe('completed');

    renameSync(`${home}.away`, home);
    expect((await lab.finish(waiting)).runs).toMatchObject([{ outcome: 'completed' }]);
  });

  test('has a GPU that is only counted, and start-up says so', async () => {
    const { output } = await lab.run({ script: 'echo "[$CUDA_VISIBLE_DEVICES]"', resources: { gpus: 2 } });
    expect(output).toBe('[0,1]\n');
    expect((await bursar.admin.get('/v1/engine')).findings).toContainEqual(
      expect.objectContaining({ level: 'warning', detail: expect.stringContaining('only counted') }),
    );
    expect(bursar.logOf('scheduler')).toContain('only counted');
  });
});

describe('output', () => {
  test('can be read in part, but not through a link', async () => {
    const { id } = await lab.run({ command: ['printf', 'abcdef'] });
    const read = (query) => bursar.admin.get(`/v1/jobs/${id}/output?${query}`);
    const parts = ['offset=4', 'offset=9', 'tail=2', 'tail=9', 'tail=0', 'offset=5&tail=3', 'offset=1&tail=3'];
    expect(await Promise.all(parts.map(read))).toEqual(['ef', '', 'ef', 'abcdef', '', 'f', 'def']);

    await lab.run(`mv bursar-${id}.out elsewhere; ln -s elsewhere bursar-${id}.out`);
    expect(await read('tail=99')).toBe('');
  });

  test('is a private file that stops at its limit while the job goes on', async () => {
    const { id, state, reason, output } = await lab.run('head -c 5000000 /dev/zero | tr "\\0" x');
    expect([state, reason]).toEqual(['completed', expect.stringContaining('reached the size limit')]);
    expect(output).toMatch(/^x{65536}\nbursar: further output is dropped[^\n]*\n$/);
    expect(statSync(join(lab.homeOf(), `bursar-${id}.out`)).mode & 0o777).toBe(0o600);
  });

  test.each([
    ['nothing', '', []],
    ['a NUL first', String.raw`\0a`, [0, 97]],
    ['a newline alone', String.raw`\n`, [10]],
    ['no text', String.raw`\377\1`, [255, 1]],
  ])('of %s is kept to the byte', async (_, format, bytes) => {
    const { id, reason } = await lab.run({ command: ['printf', format] });
    const path = join(lab.homeOf(), `bursar-${id}.out`);
    expect([[...readFileSync(path)], statSync(path).mode & 0o777, reason]).toEqual([bytes, 0o600, null]);
  });

  test('that begins late is whole', async () => {
    expect((await lab.run('sleep 1.2; echo late')).output).toBe('late\n');
  });

  test('hangs nothing when a FIFO lies in its place', async () => {
    await lab.run('for next in 1 2 3; do mkfifo bursar-$((BURSAR_JOB_ID + next)).out; done');
    expect(await lab.run('head -c 500000 /dev/zero; exit 3')).toMatchObject({
      reason: "It exited with code 3. Output was dropped, because a FIFO or a socket lies in its file's place.",
      output: '',
    });
    await lab.run('find . -type p -delete');
  });
});

describe('stopping', () => {
  test('leaves the grace period to every process, not only the first', async () => {
    const child = "trap 'sleep 0.3; echo saved; exit' TERM; echo ready; while :; do sleep 0.05; done 2>/dev/null";
    const job = await lab.start({ command: ['sh', '-c', 'sh -c "$0" & wait', child] });
    await bursar.admin.delete(`/v1/jobs/${job.id}`);
    expect(await lab.finish(job)).toMatchObject({ state: 'cancelled', output: 'ready\nsaved\n' });
  });

  test('ends what a job left running', async () => {
    const leftover = uniqueSleep();
    expect((await lab.run(`${leftover} &\nsleep 0.1`)).state).toBe('completed');
    expect(isRunning(leftover)).toBe(false);
  });

  test('a killed supervisor is a lost run: free, with nothing left, and run again', async () => {
    const leftover = uniqueSleep();
    const job = await lab.start(`[ $BURSAR_RESTART_COUNT = 1 ] && exec echo again\n${leftover} &\necho ready; wait`);
    process.kill(lab.supervisorOf(job), 'SIGKILL');

    const { runs, output } = await lab.finish(job);
    expect(runs).toMatchObject([{ outcome: 'lost', chargedSeconds: 0 }, { outcome: 'completed' }]);
    expect(output).toBe('ready\nagain\n');
    expect(isRunning(leftover)).toBe(false);
  });

  test.each([
    ['before its launch waits again', [], 'completed'],
    ['halfway through its launch waits again', ['holdings.json', 'order'], 'completed'],
    ['with no directory, as after a restore, may have run and has failed', null, 'failed'],
  ])('a notebook that was left %s', async (_, files, state) => {
    const home = lab.homeOf('homeless');
    renameSync(home, `${home}.away`);
    const { id } = await lab.submit({ user: 'homeless', account: 'lab_jupyter', command: ['true'] });
    const dir = join(bursar.dir, 'runs', `${id}.1`);
    if (files) mkdirSync(dir);
    for (const file of files ?? []) writeFileSync(join(dir, file), '');
    const run = { node: 'box', gpuSlots: [], startedAtMs: Date.now() - 20_000, endpoint: null };
    await bursar.sql(
      `set search_path = scheduler;
       update job set state = 'running', run_count = 1, lost_count = 3, run = '${JSON.stringify(run)}' where id = '${id}';
       insert into run select id, 1, member_id, 'box', now() from job where id = '${id}'`,
    );
    renameSync(`${home}.away`, home);

    const job = await lab.finish({ id });
    expect([job.state, job.runs[0]]).toMatchObject([state, { outcome: 'lost', chargedSeconds: 0 }]);
  });

  test('while Bursar is down, the time limit holds against a job that ignores SIGTERM, and results are kept', async () => {
    const stubborn = uniqueSleep();
    const exiting = await lab.start(`echo ready; ${runUntilFile('go')[2]}; exit 42`);
    const overdue = await lab.start({
      script: `trap '' TERM; echo ready; ${stubborn} & : >started; wait`,
      timeLimit: '2s',
    });
    await until('it has begun', () => isRunning(stubborn));
    await bursar.halt();
    renameSync(join(lab.homeOf(), 'started'), join(lab.homeOf(), 'go'));
    await until('it is killed', () => !isRunning(stubborn));
    await bursar.resume();

    expect(await lab.finish(overdue)).toMatchObject({ state: 'timeout', runs: [{ chargedSeconds: 2 }] });
    expect(await lab.finish(exiting)).toMatchObject({ state: 'failed', exitCode: 42 });
  });

  test('leaves no file of any run behind', async () => {
    await bursar.cancelUnfinished();
    await expect.poll(() => ['runs', 'tmp'].flatMap((name) => readdirSync(join(bursar.dir, name)))).toEqual([]);
  });
});

// Bursar and real Slurm, turn about on the same machine. Needs root, Slurm and wrk. The argument is the number of rounds.
import { measureBursar } from './beside-slurm/bursar.ts';
import { measureSlurm } from './beside-slurm/slurm.ts';
import { figure, median, printTable, summary } from './support/figures.ts';

const rounds = Number(process.argv[2] ?? 3);
const samples = { bursar: {}, slurm: {} };
for (let round = 1; round <= rounds; round++) {
  for (const [side, measure] of Object.entries({ slurm: measureSlurm, bursar: measureBursar })) {
    console.error(`Round ${round} of ${rounds}: ${side}`);
    for (const [name, values] of Object.entries(await measure()))
      samples[side][name] = [...(samples[side][name] ?? []), ...values];
  }
}

function row(work, ours, theirs = ours) {
  const [bursar, slurm] = [samples.bursar[ours], samples.slurm[theirs]];
  const ratio = ours.endsWith('Ms') ? median(slurm) / median(bursar) : median(bursar) / median(slurm);
  return [work, summary(bursar), summary(slurm), `${figure(ratio)}×`];
}

printTable(
  ['Work', 'Bursar', 'Slurm', 'Ratio'],
  [
    row('Budget checks a second (`sshare`)', 'checks'),
    ['Their 99th percentile, ms', summary(samples.bursar.checkP99Ms), '', ''],
    row('Accepted submits a second (slurmrestd)', 'submits'),
    row('Submit to running, ms (`sbatch`)', 'launchMs'),
    row('The same beside `srun`', 'launchMs', 'srunMs'),
    row('The same with a 40 GB `/tmp`, which Slurm is spared (`sbatch`)', 'launchWithTmpMs', 'launchMs'),
    row('The same from `bursar submit` (`sbatch`)', 'launchByCommandMs', 'launchMs'),
    row('Submit to running with a preemption, ms (`srun`)', 'preemptMs'),
    row('Trivial jobs finished a second', 'trivial'),
    row('1,000 students provisioned, ms (`sacctmgr load`)', 'provisionMs'),
  ],
);

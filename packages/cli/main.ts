import { Command } from 'commander';
import { VERSION } from '#shared/package-root.ts';
import { errorMessage } from '#shared/problem.ts';
import { addMaintenanceCommands } from './host/maintenance.ts';
import { addServerCommands } from './host/server.ts';
import { addSimulateCommand } from './host/simulate.ts';
import { addSlurmCommands } from './host/slurm.ts';

const program = new Command('bursar').description("Runs a university's teaching cluster.").version(VERSION);
addServerCommands(program);
addMaintenanceCommands(program);
addSimulateCommand(program);
addSlurmCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`bursar: ${errorMessage(error)}`);
  process.exit(1);
}

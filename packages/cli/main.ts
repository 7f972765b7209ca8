import { Command } from 'commander';
import { VERSION } from '#shared/package-root.ts';
import { errorMessage } from '#shared/problem.ts';
import { addHostCommands } from './host-commands.ts';

const program = new Command('bursar').description("Runs a university's teaching cluster.").version(VERSION);
addHostCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`bursar: ${errorMessage(error)}`);
  process.exit(1);
}

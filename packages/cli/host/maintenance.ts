import type { Command } from 'commander';

const DIR_OPTION = ['--dir <dir>', "Bursar's own directory (default: as for up)"] as const;

/** Each loads its code only when called, so that the other commands start fast. */
export function addMaintenanceCommands(program: Command): void {
  program
    .command('doctor')
    .description('check this host, and say what to fix')
    .option('--site <file>', 'check for this site file (default: the running site, or this machine as up describes it)')
    .option(...DIR_OPTION)
    .option('--json', 'print the findings as JSON')
    .action(async (options) => (await import('#host/doctor.ts')).doctor(options));

  program
    .command('backup')
    .description('save all that Bursar knows to one file, while it runs or not')
    .argument('<file>')
    .option(...DIR_OPTION)
    .action(async (file, options) => (await import('#host/backup.ts')).backup(file, options));

  program
    .command('restore')
    .description('load a backup into a Bursar that is stopped')
    .argument('<file>')
    .option(...DIR_OPTION)
    .option('--replace', 'discard the data that is there')
    .action(async (file, options) => (await import('#host/backup-restore.ts')).restore(file, options));
}

import type { Command } from 'commander';

export function addSimulateCommand(program: Command): void {
  program
    .command('simulate')
    .description("replay a job trace on a site's first pool, through the scheduler's own planning")
    .requiredOption('--site <file>', 'the site file')
    .requiredOption('--trace <file>', 'jobs in the Standard Workload Format')
    .option('--json', 'print the figures as JSON')
    .action(async (options) => (await import('#services/scheduler/simulation/command.ts')).simulateCommand(options));
}

import type { Command } from 'commander';

export function addSlurmCommands(_program: Command): void {}

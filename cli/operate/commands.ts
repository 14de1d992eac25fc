import type { Command } from 'commander';

export function addOperatingCommands(_program: Command): void {}

import type { Command } from 'commander';

export function addParameterCommands(_program: Command): void {}

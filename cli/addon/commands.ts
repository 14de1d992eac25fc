import type { Command } from 'commander';

export function addAddonCommands(_program: Command): void {}

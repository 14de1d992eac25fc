import { Command, CommanderError } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { InputError, messageOf } from '../shared/data/errors.ts';
import { addAddonCommands } from './addon/commands.ts';
import { addOperatingCommands } from './operate/commands.ts';
import { addParameterCommands } from './parameters/commands.ts';
import { addPipelineCommands } from './pipeline/commands.ts';

// Each action imports its own code, so that a command pays to load nothing but itself.
const program = new Command('sluice').description(manifest.description).version(manifest.version).exitOverride();
addPipelineCommands(program);
addParameterCommands(program);
addAddonCommands(program);
addOperatingCommands(program);

// A reader such as `head` may leave early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  process.stderr.write(`sluice: ${messageOf(error)}\n`);
  process.exitCode = error instanceof InputError ? 2 : 1;
});

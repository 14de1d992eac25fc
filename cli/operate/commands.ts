import { Argument, type Command } from 'commander';
import { collect, outputOption, withClusterOptions, withWaitOptions } from '../options.ts';
import { withQueueOptions } from '../pipeline/commands.ts';

export function addOperatingCommands(program: Command): void {
  const command = (name: string, description: string, format: string) =>
    withClusterOptions(program.command(name)).description(description).addOption(outputOption(format, 'json'));
  const control = (name: string, description: string) =>
    command(name, description, 'text')
      .addArgument(new Argument('<kind>', 'a KubeBlocks Cluster or a VelaAddon').choices(['cluster', 'addon']))
      .argument('<name>', 'its name');

  withQueueOptions(
    command('status', 'show components, addons and queues; in every namespace unless -n is given', 'table'),
  )
    .option('-w, --watch', 'keep showing it as it changes')
    .action(async (options) => (await import('./status.ts')).status(options));
  withQueueOptions(command('doctor', "check CRDs, permissions, queues, namespaces and KubeBlocks' own group", 'table'))
    .option('--only <parts>', 'the parts whose permissions to check (env: SLUICE_ONLY)', collect)
    .action(async (options) => (await import('./doctor.ts')).doctor(options));
  control('suspend', 'have Sluice leave a Cluster or addon alone').action(async (kind, name, options) =>
    (await import('./controls.ts')).suspend(kind, name, options),
  );
  withWaitOptions(control('resume', 'end a suspension, and wait for the next reconcile')).action(
    async (kind, name, options) => (await import('./controls.ts')).resume(kind, name, options),
  );
  withWaitOptions(control('reconcile', 'wake the functions now, and wait until they have run')).action(
    async (kind, name, options) => (await import('./controls.ts')).reconcile(kind, name, options),
  );
}

import type { Command } from 'commander';
import { type ClusterOptions, outputOption, withClusterOptions } from '../options.ts';

export interface ExportFlags extends ClusterOptions {
  output: string;
  showSecrets?: boolean;
}

export function addAddonCommands(program: Command): void {
  const exporting = program.command('export').description('print manifests for what is installed now');
  withClusterOptions(exporting.command('addons'))
    .description("print a VelaAddon for each installed addon; -n names KubeVela's namespace")
    .argument('[name...]', 'only these addons')
    .addOption(outputOption('yaml', 'json'))
    .option(
      '--show-secrets',
      'put every arg in the manifest, instead of leaving any that may be secret in their Secret',
    )
    .action(async (names: string[], flags: ExportFlags) => (await import('./export.ts')).exportAddons(names, flags));
}

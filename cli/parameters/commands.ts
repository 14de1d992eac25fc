import { type Command, Option } from 'commander';
import { InputError } from '../../shared/data/errors.ts';
import { collect, outputOption } from '../options.ts';

interface RenderOptions {
  filename?: string[];
  addon?: string[];
  values?: string;
  set?: string[];
  output: 'yaml' | 'json';
  showSecrets?: boolean;
}

export function addParameterCommands(program: Command): void {
  program
    .command('render')
    .description('run the functions over manifests or addons in memory, and print what they write')
    .option('-f, --filename <path...>', 'manifest files or folders; - is standard input')
    .addOption(new Option('--addon <path...>', 'addon folders or .tgz packages').conflicts('filename'))
    .addOption(new Option('--values <file>', "the addons' parameters, as YAML or JSON").conflicts('filename'))
    .addOption(
      new Option('--set <key=value>', 'one parameter, as Helm spells it').argParser(collect).conflicts('filename'),
    )
    .option('--show-secrets', 'do not mask values from Secrets in messages')
    .addOption(outputOption('yaml', 'json'))
    .action(async ({ filename, addon, set = [], ...options }: RenderOptions) => {
      if (addon) return (await import('../addon/render.ts')).renderAddons({ ...options, addon, set });
      if (!filename) throw new InputError('render needs -f FILE_OR_DIR or --addon DIR_OR_TGZ');
      return (await import('./render.ts')).render(filename, options.output);
    });
}

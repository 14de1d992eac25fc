import { type Command, Option } from 'commander';
import { InputError } from '../../shared/data/errors.ts';
import {
  collect,
  outputOption,
  type ReportOptions,
  showSecretsOption,
  withClusterOptions,
  withWaitOptions,
} from '../options.ts';

interface RenderOptions {
  filename?: string[];
  addon?: string[];
  values?: string;
  set?: string[];
  output: 'yaml' | 'json';
  showSecrets?: boolean;
}

const TARGET = 'CLUSTER or CLUSTER/COMPONENT; a sharding counts as a component';
const filenameOption = () => new Option('-f, --filename <path...>', 'manifest files or folders; - is standard input');

export function addParameterCommands(program: Command): void {
  const reporting = (name: string, description: string, format = 'text') =>
    withClusterOptions(program.command(name))
      .description(description)
      .addOption(outputOption(format, 'json'))
      .addOption(showSecretsOption());
  const requesting = (name: string, description: string) =>
    withWaitOptions(reporting(name, description)).option('--dry-run', 'only show the diff, and reload or restart');

  addRenderCommand(program);
  requesting('set', 'change parameters of a database, and follow the change to its pods')
    .argument('<target>', TARGET)
    .argument('<key=value...>', 'the new values')
    .action(async (target, assignments, options) => (await import('./set.ts')).set(target, assignments, options));
  requesting('unset', "remove overrides, which brings back the template's values")
    .argument('<target>', TARGET)
    .argument('<key...>', 'the parameters')
    .action(async (target, keys, options) => (await import('./set.ts')).unset(target, keys, options));
  requesting('sync', "apply a Cluster's drift, and follow the change to its pods")
    .argument('<cluster>', 'the Cluster')
    .option('--discard-edits', 'revert hand edits too')
    .action(async (cluster, options) => (await import('./sync.ts')).sync(cluster, options));
  reporting('explain', "list a database's or an addon's parameters", 'table')
    .argument('[target]', TARGET)
    .argument('[key]', 'only this parameter, in full')
    .option('--addon <path>', 'an addon folder or .tgz package, instead of a target')
    .action(explain);
  reporting('diff', 'show what manifests would change in the cluster, or without -f the drift that there is')
    .argument('[target]', TARGET)
    .addOption(filenameOption())
    .action(diff);
}

function addRenderCommand(program: Command): void {
  program
    .command('render')
    .description('run the functions over manifests or addons in memory, and print what they write')
    .addOption(filenameOption())
    .addOption(new Option('--addon <path...>', 'addon folders or .tgz packages').conflicts('filename'))
    .addOption(new Option('--values <file>', "the addons' parameters, as YAML or JSON").conflicts('filename'))
    .addOption(
      new Option('--set <key=value>', 'one parameter, as Helm spells it').argParser(collect).conflicts('filename'),
    )
    .addOption(showSecretsOption())
    .addOption(outputOption('yaml', 'json'))
    .action(async ({ filename, addon, set = [], ...options }: RenderOptions) => {
      if (addon) return (await import('../addon/render.ts')).renderAddons({ ...options, addon, set });
      if (!filename) throw new InputError('render needs -f FILE_OR_DIR or --addon DIR_OR_TGZ');
      return (await import('./render.ts')).render(filename, options);
    });
}

type ExplainOptions = ReportOptions & { addon?: string; output: 'table' | 'json' };

async function explain(target: string | undefined, key: string | undefined, options: ExplainOptions): Promise<void> {
  const { addon, output } = options;
  if (addon && !target) return (await import('../addon/explain.ts')).explainAddon({ addon, output });
  if (addon || !target) throw new InputError('explain needs either CLUSTER[/COMPONENT] or --addon DIR_OR_TGZ');
  return (await import('./explain.ts')).explain(target, key, options);
}

async function diff(target: string | undefined, options: ReportOptions & { filename?: string[] }): Promise<void> {
  if (!options.filename) return (await import('./drift.ts')).showDrift(target, options);
  if (target) throw new InputError('diff takes either CLUSTER or -f FILE_OR_DIR');
  return (await import('./diff.ts')).diffManifests(options.filename, options);
}

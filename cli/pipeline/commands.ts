import { type Command, Option } from 'commander';
import { collect, outputOption, withClusterOptions } from '../options.ts';

export function addPipelineCommands(program: Command): void {
  addRunCommand(program);
  addDeadLetterCommands(program);
}

/** The flags that say where the queues are. Without them, a command looks for a running `sluice run`. */
export function withQueueOptions(command: Command): Command {
  return command
    .addOption(queueOption())
    .option('--pid <pid>', 'the `sluice run` whose queues to use, when several are running');
}

function queueOption(): Option {
  return new Option(
    '--queue <function=url>',
    "a function's SQS queue; repeatable (env: SLUICE_<FUNCTION>_QUEUE_URL)",
  ).argParser(collect);
}

function addRunCommand(program: Command): void {
  withClusterOptions(program.command('run'))
    .description('run the watch-bridge and the functions, on embedded SQS or on the given queues')
    .option(
      '--only <parts>',
      'parts to run: watch-bridge, parameters, sidecar, rollout, addon (env: SLUICE_ONLY)',
      collect,
    )
    .addOption(queueOption())
    .option('--concurrency <[function=]n>', 'workloads that a function handles at once; repeatable', collect)
    .option('--resync <seconds>', 'how often every workload is woken without a change; 0 for never (default: 3600)')
    .option('--no-leader-election', 'take no Lease: for a process that is certain to be alone')
    .option('--listen <[host:]port>', 'where to serve /metrics, /healthz and /readyz (default: a free loopback port)')
    .addOption(
      new Option('--log-level <level>', 'the least level to log').choices(['debug', 'info', 'warn', 'error', 'silent']),
    )
    .addOption(new Option('--log-format <format>', 'text on a terminal by default').choices(['json', 'text']))
    .option('--observe', 'report what Sluice would change, and write nothing')
    .addOption(new Option('-o, --output <format>', 'the format of --observe').choices(['text', 'json']))
    .option('--show-secrets', 'with --observe, do not mask values from Secrets')
    .addHelpText(
      'after',
      '\nWith -n, which takes a comma-separated list, only workloads in those namespaces are served.',
    )
    .action(async (options) => {
      if (options.observe) await (await import('../parameters/observe.ts')).observe(options);
      else await (await import('./run.ts')).run(options);
    });
}

function addDeadLetterCommands(program: Command): void {
  const dlq = program.command('dlq').description('work with dead letters: messages that a function gave up on');
  const subcommand = (name: string, description: string) =>
    withQueueOptions(withClusterOptions(dlq.command(name)))
      .description(description)
      .option('--function <name>', "only this function's; repeatable", collect)
      .option('--workload <key>', "only this workload's, such as cluster/shop/orders; repeatable", collect)
      .addOption(outputOption('table', 'json'));

  subcommand('list', 'show dead letters').action(async (options) => (await import('./dlq.ts')).list(options));
  subcommand('replay', "send dead letters back to their function's queue")
    .option('--dry-run', 'only show which')
    .action(async (options) => (await import('./dlq.ts')).replay(options));
  subcommand('purge', 'delete dead letters')
    .option('--dry-run', 'only show which')
    .action(async (options) => (await import('./dlq.ts')).purge(options));
}

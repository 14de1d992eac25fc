import { type Command, InvalidArgumentError, Option } from 'commander';

export interface ClusterOptions {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

/** The flags that choose a cluster and a namespace, as kubectl spells them. */
export function withClusterOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig file (default: $KUBECONFIG, then ~/.kube/config)')
    .option('--context <name>', 'the kubeconfig context')
    .option('-n, --namespace <name>', 'the namespace');
}

/** `-o`, whose first format is the default. */
export function outputOption(...formats: [string, ...string[]]): Option {
  return new Option('-o, --output <format>', 'the output format').choices(formats).default(formats[0]);
}

/** A commander parser for a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export interface ReportOptions extends ClusterOptions {
  output?: string;
  showSecrets?: boolean;
}

export function showSecretsOption(): Option {
  return new Option('--show-secrets', 'do not mask values from Secrets');
}

export interface WaitOptions {
  wait: boolean;
  /** In seconds; 0 for none. */
  timeout: number;
}

/** The flags of a command that asks for something and follows it. */
export function withWaitOptions(command: Command): Command {
  const timeout = new Option('--timeout <duration>', 'how long to follow, such as 90s or 1h30m; 0 for no limit');
  return command
    .addOption(timeout.argParser(secondsIn).default(600, '10m'))
    .option('--no-wait', 'ask, and do not follow');
}

/** Node's timers overflow at 24 days. */
const LONGEST_TIMEOUT_SECONDS = 7 * 24 * 3600;

function secondsIn(duration: string): number {
  const match = duration === '' ? null : /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s?)?$/.exec(duration);
  const total = match?.slice(1).reduce((sum, count) => sum * 60 + Number(count ?? 0), 0);
  if (total === undefined || total > LONGEST_TIMEOUT_SECONDS)
    throw new InvalidArgumentError('Give hours, minutes or seconds, such as 90s or 1h30m, up to a week.');
  return total;
}

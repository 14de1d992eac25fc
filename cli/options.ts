import { type Command, Option } from 'commander';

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

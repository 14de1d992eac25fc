import { InputError } from '../../shared/data/errors.ts';
import { FUNCTION_NAMES, type FunctionName } from '../../shared/pipeline/function.ts';
import { commaList, type Environment } from '../../shared/pipeline/settings.ts';
import type { QueueAddresses } from '../../shared/queue/address.ts';
import { DEFAULT_CONCURRENCY, queueUrlVariable } from '../../shared/queue/attributes.ts';
import type { ClusterOptions } from '../options.ts';
import { givenQueues, oneOf } from './queue-flags.ts';

export interface RunOptions extends ClusterOptions {
  only?: string[];
  queue?: string[];
  concurrency?: string[];
  resync?: string;
  leaderElection?: boolean;
  listen?: string;
  logLevel?: string;
  logFormat?: string;
}

/** What the flags and the environment ask of `sluice run`. */
export interface Plan {
  bridge: { namespaces: string[]; resyncSeconds: number | undefined; leaderElection: boolean } | undefined;
  functions: FunctionName[];
  /** Empty for embedded queues. */
  queues: QueueAddresses;
  concurrency: Record<FunctionName, number>;
  listen: { host: string; port: number };
}

const BRIDGE = 'watch-bridge';
const PARTS = [BRIDGE, ...FUNCTION_NAMES] as const;
const MOST_CONCURRENCY = 1000;
const LONGEST_RESYNC_SECONDS = 7 * 24 * 3600;

export function planRun(options: RunOptions, environment: Environment): Plan {
  /** The value, and the place that it came from. */
  const setting = (given: string | undefined, flag: string, variable: string): [string, string] | undefined => {
    const inherited = environment[variable];
    if (given !== undefined) return [given, flag];
    return inherited ? [inherited, variable] : undefined;
  };
  const only = setting(options.only?.join(), '--only', 'SLUICE_ONLY');
  const namespaces = setting(options.namespace, '--namespace', 'SLUICE_WATCH_NAMESPACES');
  const resync = setting(options.resync, '--resync', 'SLUICE_RESYNC_SECONDS');
  const listen = setting(options.listen, '--listen', 'SLUICE_LISTEN');
  const election = oneOf(['true', 'false'], environment.SLUICE_LEADER_ELECTION || 'true', 'SLUICE_LEADER_ELECTION');

  const parts = only ? names(...only).map((part) => oneOf(PARTS, part, only[1])) : PARTS;
  if (options.namespace !== undefined && !parts.includes(BRIDGE)) {
    throw new InputError(`--namespace limits what ${BRIDGE} watches, so give it to the process that runs that part`);
  }
  const bridge = {
    namespaces: namespaces ? namespacesOf(...namespaces) : [],
    resyncSeconds: resync && wholeNumber(...resync, 0, LONGEST_RESYNC_SECONDS),
    leaderElection: options.leaderElection !== false && election === 'true',
  };
  const plan = {
    bridge: parts.includes(BRIDGE) ? bridge : undefined,
    functions: FUNCTION_NAMES.filter((name) => parts.includes(name)),
    queues: givenQueues(options.queue, environment),
    concurrency: concurrencyOf(options.concurrency ?? [], environment),
    listen: listen ? addressOf(...listen) : { host: '127.0.0.1', port: 0 },
  };
  checkQueues(plan);
  return plan;
}

function checkQueues({ bridge, functions, queues }: Plan): void {
  const missing = functions.filter((name) => !queues.has(name));
  const advice = `give --queue FUNCTION=URL or set ${missing.map(queueUrlVariable).join(', ')}`;
  if (queues.size === 0 && !bridge) {
    throw new InputError(`nothing would feed the embedded queues: add ${BRIDGE} to --only, or ${advice}`);
  }
  if (queues.size === 0 && functions.length === 0) {
    throw new InputError(
      'nothing would read the embedded queues: add a function to --only, or give --queue FUNCTION=URL',
    );
  }
  if (queues.size > 0 && missing.length > 0) {
    throw new InputError(`no queue for ${missing.join(', ')}: ${advice}, or choose parts with --only`);
  }
  if (bridge && new Set([...queues.values()].map(({ endpoint, region }) => `${endpoint} ${region}`)).size > 1) {
    throw new InputError(`the queues that ${BRIDGE} sends to must all be on one SQS endpoint`);
  }
}

function names(text: string, place: string): string[] {
  const list = [...new Set(commaList.parse(text))];
  if (list.length === 0) throw new InputError(`${place}: expected at least one name`);
  return list;
}

function namespacesOf(text: string, place: string): string[] {
  const namespaces = names(text, place);
  const bad = namespaces.find((name) => !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name));
  if (bad) throw new InputError(`${place}: ${JSON.stringify(bad)} is not the name of a namespace`);
  return namespaces;
}

function concurrencyOf(flags: readonly string[], environment: Environment): Record<FunctionName, number> {
  const concurrency = { ...DEFAULT_CONCURRENCY };
  for (const name of FUNCTION_NAMES) {
    const variable = `SLUICE_${name.toUpperCase()}_CONCURRENCY`;
    if (environment[variable]) concurrency[name] = wholeNumber(environment[variable], variable, 1, MOST_CONCURRENCY);
  }
  const items = commaList.parse(flags.join());
  // A function's own number wins over a bare one, in whichever order they come.
  for (const item of items.toSorted((left, right) => Number(left.includes('=')) - Number(right.includes('=')))) {
    const equals = item.indexOf('=');
    const chosen = equals < 0 ? FUNCTION_NAMES : [oneOf(FUNCTION_NAMES, item.slice(0, equals), '--concurrency')];
    for (const name of chosen)
      concurrency[name] = wholeNumber(item.slice(equals + 1), '--concurrency', 1, MOST_CONCURRENCY);
  }
  return concurrency;
}

function addressOf(text: string, place: string): Plan['listen'] {
  const colon = text.lastIndexOf(':');
  const host = text.slice(0, Math.max(colon, 0)).replace(/^\[(.*)\]$/, '$1');
  // Elsewhere `:8080` means every interface. Guessing either way would expose the port or fail the probes.
  if (colon === 0) throw new InputError(`${place}: name the host, as in 0.0.0.0${text} or 127.0.0.1${text}`);
  return { host: host || '127.0.0.1', port: wholeNumber(text.slice(colon + 1), `${place}: the port`, 0, 65_535) };
}

function wholeNumber(text: string, place: string, least: number, most: number): number {
  const value = /^\d+$/.test(text.trim()) ? Number(text) : Number.NaN;
  if (value >= least && value <= most) return value;
  throw new InputError(`${place}: expected a whole number from ${least} to ${most}, not ${JSON.stringify(text)}`);
}

import { InputError } from '../../shared/data/errors.ts';
import { FUNCTION_NAMES, type FunctionName } from '../../shared/pipeline/function.ts';
import type { Environment } from '../../shared/pipeline/settings.ts';
import {
  addressFromEnvironment,
  parseQueueUrl,
  type QueueAddress,
  type QueueAddresses,
} from '../../shared/queue/address.ts';

export function oneOf<Name extends string>(names: readonly Name[], given: string, place: string): Name {
  const found = names.find((name) => name === given);
  if (!found) throw new InputError(`${place}: ${JSON.stringify(given)} is not one of ${names.join(', ')}`);
  return found;
}

/** The queues that `--queue` flags and the environment name. */
export function givenQueues(flags: readonly string[] | undefined, environment: Environment): QueueAddresses {
  const queues = new Map<FunctionName, QueueAddress>();
  for (const flag of flags ?? []) {
    const [, given, url] = /^([^=:/]+)=(.*)$/.exec(flag) ?? [];
    if (given === undefined || url === undefined) throw new InputError('--queue: expected FUNCTION=URL');
    const name = oneOf(FUNCTION_NAMES, given, '--queue');
    if (queues.has(name)) throw new InputError(`--queue: ${name} is given twice`);
    queues.set(name, parseQueueUrl(url, `--queue ${name}`, environment));
  }
  for (const name of FUNCTION_NAMES) {
    const address = queues.get(name) ?? addressFromEnvironment(name, environment);
    if (!address) continue;
    const [sharer] = [...queues].find(([other, { url }]) => other !== name && url === address.url) ?? [];
    if (sharer) throw new InputError(`${name} and ${sharer} are given the same queue, and each needs its own`);
    queues.set(name, address);
  }
  return queues;
}

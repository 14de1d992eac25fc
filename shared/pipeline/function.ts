import { hasStatus, type KubeClient } from '../kube/client.ts';
import type { Kind } from '../kube/objects.ts';
import { SecretMask } from '../kube/secret-mask.ts';
import { Session, type SessionOptions } from '../kube/session.ts';
import { type Outcome, outcomeOf } from './outcome.ts';
import type { Environment } from './settings.ts';
import { parseWorkload, type Workload } from './workload.ts';

export const FUNCTION_NAMES = ['parameters', 'sidecar', 'rollout', 'addon'] as const;
export type FunctionName = (typeof FUNCTION_NAMES)[number];

/**
 * `live` acts on a cluster. `preview` reads one, but its writes stay in memory and it calls no pod.
 * `offline` is a preview with no cluster at all.
 */
export type Mode = 'live' | 'preview' | 'offline';

export interface FunctionContext {
  kube: Session;
  mode: Mode;
  environment: Environment;
  /** Aborts shortly before the time for this message runs out. */
  signal: AbortSignal;
}

export interface SluiceFunction {
  name: FunctionName;
  /** The kinds of object that its workloads stand for. */
  subjects: readonly Kind[];
  /** May throw: see `outcomeOf`. After a write conflict it is called again from the start. */
  reconcile(workload: Workload, context: FunctionContext): Promise<Outcome>;
}

export interface Invocation extends Pick<SessionOptions, 'cache' | 'seen' | 'secrets' | 'signal'> {
  client: KubeClient;
  mode: Mode;
  environment: Environment;
}

const CONFLICT_ATTEMPTS = 6;

/** Reconciles one workload, the same way for every caller. It never throws, and its reason holds no secret. */
export async function invoke(target: SluiceFunction, workload: string, invocation: Invocation): Promise<Outcome> {
  const { client, mode, environment, cache, seen } = invocation;
  const { secrets = new SecretMask(), signal = new AbortController().signal } = invocation;
  let outcome: Outcome | undefined;
  for (let attempt = 0; !outcome; attempt++) {
    const kube = new Session(client, {
      cache,
      secrets,
      signal,
      seen: attempt < 2 ? seen : undefined,
      stale: attempt > 0,
    });
    try {
      outcome = await target.reconcile(parseWorkload(workload), { kube, mode, environment, signal });
    } catch (error) {
      // A write that finds its object changed or gone was planned on an old state.
      if (!hasStatus(error, 404, 409) || attempt + 1 >= CONFLICT_ATTEMPTS) outcome = outcomeOf(error);
    }
  }
  return outcome.kind === 'done' ? outcome : { ...outcome, reason: secrets.apply(outcome.reason) };
}

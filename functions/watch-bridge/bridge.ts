import { hash } from 'node:crypto';
import { LEASE } from '../../shared/kube/core-kinds.ts';
import { type ObjectRef, resourceOf } from '../../shared/kube/objects.ts';
import { type Environment, namespaceSettings, ownNamespace } from '../../shared/pipeline/settings.ts';
import { parseWorkload } from '../../shared/pipeline/workload.ts';
import { Election } from './election.ts';
import { Feed, isCurrent } from './feed.ts';
import { type Bridge, type BridgeOptions, DEFAULT_TIMING } from './options.ts';
import { Sender } from './sender.ts';
import { jittered, pause } from './waiting.ts';
import { Watches } from './watches.ts';

const DEFAULT_RESYNC_SECONDS = 3600;

/** Starts to list, watch, route and send. It outlasts every failure of the API server and the queues. */
export function startBridge(options: BridgeOptions): Bridge {
  const { client, log, onWatchRestart, environment = process.env, leaderElection = true } = options;
  const { silenceMs, leaseMs } = { ...DEFAULT_TIMING, ...options.timing };
  const served = options.namespaces?.length ? new Set(options.namespaces) : undefined;
  const namespaces = served && watchedNamespaces(served, environment);
  const lease = leaseOf(options, environment);
  const named = feedsOf(options, served);
  const feeds = [...named.values()];
  const watches = new Watches(feeds, { client, log, onWatchRestart, silenceMs, namespaces, environment });
  const stopping = new AbortController();

  let leader = false;
  function onChange(leading: boolean): void {
    leader = leading && !stopping.signal.aborted;
    for (const feed of feeds) feed.lead(leader);
  }
  const election = leaderElection ? new Election({ client, lease, leaseMs, log, onChange }) : undefined;
  if (!election) onChange(true);
  void resyncAtIntervals(feeds, options.resyncSeconds ?? DEFAULT_RESYNC_SECONDS, stopping.signal);

  return {
    ready: Promise.all([election?.ready, ...feeds.map(({ ready }) => ready)]).then(() => undefined),
    status() {
      const behind = watches.reflectors.filter((reflector) => !isCurrent(reflector));
      const failing = [...new Set(behind.map(({ scope }) => resourceOf(scope.kind)))];
      if (election?.failing) failing.push(resourceOf(LEASE));
      const backlog = Object.fromEntries([...named].map(([name, feed]) => [name, feed.backlog]));
      return { leader, synced: failing.length === 0, failing, backlog };
    },
    async stop() {
      stopping.abort();
      onChange(false);
      await Promise.all([watches.stop(), election?.stop()]);
      for (const feed of feeds) feed.stop();
    },
  };
}

function feedsOf({ queues, sqs, log, onSent }: BridgeOptions, served: Set<string> | undefined): Map<string, Feed> {
  function serves(workload: string): boolean {
    const namespace = served && parseWorkload(workload).namespace;
    return namespace === undefined || !!served?.has(namespace);
  }
  return new Map(
    Object.entries(queues).map(([name, { url, triggers }]) => {
      const sender = new Sender({ sqs, url, log, onSent: (messages) => onSent?.(name, messages) });
      return [name, new Feed({ triggers, sender, serves })];
    }),
  );
}

function watchedNamespaces(served: Set<string>, environment: Environment): string[] {
  const settings = namespaceSettings(environment);
  const common = [settings.SLUICE_KUBEBLOCKS_NAMESPACE, settings.SLUICE_VELA_NAMESPACE];
  return [...new Set([...served, ...common, ...settings.SLUICE_SHARED_NAMESPACES])];
}

/** Only bridges that do the same job compete for one Lease. */
function leaseOf({ queues, namespaces = [] }: BridgeOptions, environment: Environment): ObjectRef {
  const job = JSON.stringify([Object.keys(queues).sort(), [...new Set(namespaces)].sort()]);
  return {
    namespace: ownNamespace(environment),
    name: `sluice-bridge-${hash('sha256', job).slice(0, 10)}`,
  };
}

async function resyncAtIntervals(feeds: Feed[], seconds: number, signal: AbortSignal): Promise<void> {
  while (seconds > 0 && !signal.aborted) {
    await pause(jittered(seconds * 1000), signal);
    for (const feed of feeds) feed.resync();
  }
}

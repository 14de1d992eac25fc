import { setTimeout as sleep } from 'node:timers/promises';
import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { InputError, messageOf } from '../../shared/data/errors.ts';
import { shortened } from '../../shared/kube/conditions.ts';
import { connect } from '../../shared/kube/connect.ts';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { objectSchema } from '../../shared/kube/objects.ts';
import { Session } from '../../shared/kube/session.ts';
import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import { COMPONENT_PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { withDeadline } from '../../shared/queue/deadline.ts';
import { Watched } from '../follow.ts';
import { formatTable, print, printJson, tell } from '../output.ts';
import { Snapshot } from '../parameters/snapshot.ts';
import { type QueueOptions, queueDepths } from '../pipeline/queues.ts';
import { unlessForbidden, widestNamespace } from '../scope.ts';
import { addonRows, databaseRows, queueRows, type Row } from './rows.ts';

interface StatusOptions extends QueueOptions {
  output: string;
  watch?: boolean;
}

const QUEUE_PATIENCE_MILLISECONDS = 5000;
const QUEUE_POLL_MILLISECONDS = 3000;
/** Changes that come this close together make one table. */
const REDRAW_MILLISECONDS = 200;
const LONGEST_MESSAGE = 160;

/** `sluice status`. */
export async function status(options: StatusOptions): Promise<void> {
  const { client, namespace: own, server } = await connect(options);
  const kube = new Session(new MemoryClient(new Snapshot(client)));
  const namespace = await widestNamespace(kube.client, COMPONENT_PARAMETER, options, own);
  const readQueues = () => queuesOf(options, server);
  const [clusters, parameters, addons, queues] = await Promise.all([
    kube.client.list(CLUSTER, { namespace }),
    kube.list(COMPONENT_PARAMETER, { namespace }),
    unlessForbidden(kube.list(VELA_ADDON)),
    readQueues(),
  ]);
  if (options.watch) return watch(client, { namespace, seesAddons: !!addons, readQueues, output: options.output });
  const rows = [...databaseRows(clusters, parameters), ...addonRows(addons ?? []), ...queues];
  if (options.output === 'json') printJson(rows);
  else if (rows.length > 0) print(table(rows));
  else tell(`No components or addons found${namespace ? ` in namespace ${namespace}` : ''}.`);
}

/** A queue that is out of reach must not hide the rest. */
async function queuesOf(options: QueueOptions, server: string): Promise<Row[]> {
  try {
    return queueRows(await withDeadline(QUEUE_PATIENCE_MILLISECONDS, () => queueDepths(options, server)));
  } catch (error) {
    if (error instanceof InputError && (options.queue || options.pid)) throw error;
    return [{ kind: 'queue', name: '*', phase: 'Unknown', message: messageOf(error) }];
  }
}

function table(rows: readonly Row[]): string {
  const cells = rows.map(({ kind, namespace, name, phase, drift, rollout, depth, message }) => [
    ...[kind, namespace, name, phase, drift, rollout, depth?.toString()].map((cell) => cell || '-'),
    shortened(message, LONGEST_MESSAGE),
  ]);
  return formatTable(['KIND', 'NAMESPACE', 'NAME', 'PHASE', 'DRIFT', 'ROLLOUT', 'QUEUED', 'MESSAGE'], cells);
}

interface WatchSetup {
  namespace: string | undefined;
  seesAddons: boolean;
  readQueues(): Promise<Row[]>;
  output: string;
}

async function watch(client: HttpClient, { namespace, seesAddons, readQueues, output }: WatchSetup): Promise<void> {
  const clusters = new Watched({ ...CLUSTER, schema: objectSchema }, { namespace });
  const parameters = new Watched(COMPONENT_PARAMETER, { namespace });
  const addons = new Watched(VELA_ADDON, {});
  const candidates = [clusters, parameters, ...(seesAddons ? [addons] : [])];
  const kinds = await Promise.all(candidates.map(({ kind }) => client.discover(kind.apiVersion, kind.kind)));
  const collections = candidates.filter((_, at) => kinds[at]);
  let [queues, isStale, shown] = [await readQueues(), true, ''];
  const stop = new AbortController();
  const { signal } = stop;
  const every = async (milliseconds: number, act: () => unknown) => {
    for (;;) await sleep(milliseconds, null, { signal }).then(act);
  };
  const markStale = () => {
    isStale = true;
  };
  const draw = () => {
    if (!isStale || !collections.every(({ isListed }) => isListed)) return;
    isStale = false;
    const rows = [...databaseRows(clusters.objects, parameters.objects), ...addonRows(addons.objects), ...queues];
    const text = output === 'json' ? JSON.stringify(rows) : `${table(rows)}\n\n`;
    if (text === shown) return;
    if (output !== 'json') console.clear();
    print(text);
    shown = text;
  };
  await Promise.all([
    ...collections.map((collection) => collection.run(client, signal, markStale)),
    every(REDRAW_MILLISECONDS, draw),
    every(QUEUE_POLL_MILLISECONDS, async () => {
      queues = await readQueues();
      markStale();
    }),
  ]).finally(() => stop.abort());
}

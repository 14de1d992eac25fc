import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { isRunning } from '../../infra/local/processes.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import {
  COMPONENT_PARAMETER,
  PARAMETER,
  PARAMETERS_DEFINITION,
  RENDERER,
} from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually, readManifests, startCluster, type TestCluster } from '../support/cluster.ts';
import { StandInSidecars } from '../support/workloads.ts';
import { messagesIn } from './config.ts';
import type { Case, EditRow } from './data.ts';
import { compareEdit, editObjects, editRequests } from './edits.ts';
import { hasEnded, LiveCopy, PATIENCE, placeable } from './live-copy.ts';
import { guarded, type Report, type Suite } from './suite.ts';

const RECORDED_SIDECAR_PORT = 9901;
const AT_ONCE = 8;
/** A server on which nothing has changed for this long will not get any closer to the recordings. */
const STALLED_AFTER = 10_000;

async function inParallel<T>(items: T[], work: (item: T, at: number) => Promise<unknown>): Promise<void> {
  const limit = pLimit(AT_ONCE);
  await Promise.all(items.map((item, at) => limit(work, item, at)));
}

/** Runs `sluice run` on a real API server with the real CRDs. Its output is saved to `logFile`, if one is named. */
export async function runLive(suite: Suite, report: Report, logFile?: string): Promise<void> {
  const cluster = await startCluster({ crds: readManifests(join(suite.root, 'crds.yaml')), audit: false });
  const sidecars = await StandInSidecars.start(RECORDED_SIDECAR_PORT);
  const sluice = await cluster.runSluice(['--only', 'watch-bridge,parameters,sidecar,rollout'], { env: sidecars.env });
  const ended = sluice.ended.then(() => Promise.reject(new Error(`sluice run ended:\n${sluice.logs.slice(-3000)}`)));
  try {
    const work = async () => {
      await runCases(cluster, suite, report);
      await inParallel(suite.edits, async (row, at) => {
        report(row.name, await guarded(() => runEdit(cluster, row, `edit-${at}`)));
      });
      await runRequests(cluster, sidecars, suite, (...result) => isRunning(sluice.child) && report(...result));
    };
    await Promise.race([work(), ended]);
  } finally {
    if (logFile) writeFileSync(logFile, sluice.logs);
    sidecars.stop();
    await cluster.stop();
  }
}

async function runCases(cluster: TestCluster, { engines, cases }: Suite, report: Report): Promise<void> {
  await inParallel(engines, ({ engine }) => cluster.applyAll(engine.definitions));
  const compared = cases.filter(({ checks }) => checks.length > 0);
  await inParallel(compared, ({ recorded }) => cluster.applyAll(placeable(recorded.input)));

  const checks = [...engines, ...cases].flatMap((part) => part.checks);
  const kinds = [CONFIG_MAP, COMPONENT, COMPONENT_PARAMETER, PARAMETERS_DEFINITION, RENDERER];
  let last = { versions: '', since: 0 };
  for (; ; await sleep(1500)) {
    const objects = (await Promise.all(kinds.map((kind) => cluster.list(kind)))).flat();
    const versions = objects.map(({ metadata }) => metadata.resourceVersion).join();
    // Only a state that lasts counts.
    if (versions !== last.versions) {
      last = { versions, since: Date.now() };
      continue;
    }
    const results = await Promise.all(checks.map(([, compare]) => guarded(() => compare(objects))));
    if (results.flat().length > 0 && Date.now() - last.since < STALLED_AFTER) continue;
    for (const [at, [name]] of checks.entries()) report(name, results[at]!);
    return;
  }
}

async function runEdit(cluster: TestCluster, row: EditRow, namespace: string): Promise<string[]> {
  const awaitEnd = (kind: any, name: string) =>
    eventually(async () => hasEnded(await cluster.find(kind, name, namespace)), PATIENCE).catch(() => {});
  await cluster.applyAll(editObjects(row, namespace));
  await awaitEnd(COMPONENT_PARAMETER, 'db-main');
  for (const request of editRequests(row, namespace)) {
    await cluster.apply(request);
    await awaitEnd(PARAMETER, request.metadata.name);
  }
  const lists = await Promise.all(
    [CONFIG_MAP, COMPONENT_PARAMETER, PARAMETER].map((kind) => cluster.list(kind, namespace)),
  );
  const objects = lists.flat();
  return compareEdit(row, objects, messagesIn(objects.map(({ status }) => status)));
}

/**
 * Each request that should change something gets a copy of its own. Refusals are dealt out to run on those copies
 * first, which is the same for as long as each is seen to leave its copy untouched.
 */
function dealRequests(recorded: Case) {
  const refusals = recorded.requests.filter(({ allowed }) => !allowed);
  const allowed = recorded.requests.filter(({ allowed }) => allowed);
  const hands = Math.max(allowed.length, Math.min(refusals.length, 1));
  return Array.from({ length: hands }, (_, hand) => ({
    recorded,
    requests: [...refusals.filter((_, at) => at % hands === hand), ...allowed.slice(hand, hand + 1)],
  }));
}

async function runRequests(cluster: TestCluster, sidecars: StandInSidecars, { cases }: Suite, report: Report) {
  const postponed: [string, () => Promise<string[]>][] = [];
  let copies = 0;
  const hands = cases.flatMap(({ recorded }) => dealRequests(recorded));
  await inParallel(hands, async ({ recorded, requests }) => {
    let copy: LiveCopy | undefined;
    for (const request of requests) {
      const found = await guarded(async () => {
        copy ??= await new LiveCopy(cluster, sidecars, recorded, `copy-${++copies}`).start();
        const compare = await copy.submit(request);
        if (request.allowed) postponed.push([request.name, compare]);
        if (request.allowed) return [];
        return [...(await compare()), ...((await copy.isFresh()) ? [] : ['the refusal changed a ComponentParameter'])];
      });
      if (found.length > 0) copy = undefined;
      if (found.length > 0 || !request.allowed) report(request.name, found);
    }
  });
  // Compared last, so that a late second call or restart is seen too.
  if (postponed.length > 0) await sleep(1000);
  await inParallel(postponed, async ([name, compare]) => report(name, await guarded(compare)));
}

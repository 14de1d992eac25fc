import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { renderAddonAt } from '../../cli/addon/render.ts';
import { canonicalCue } from '../../shared/cue/index.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { applyMergePatch } from '../../shared/kube/merge-patch.ts';
import {
  clusterSecret,
  conditionIn,
  filesIn,
  installedByVela,
  packageConfigMap,
  sourceIn,
  velaAddon,
} from '../addon/packages.ts';
import { eventually, readManifests, sluiceCrds, startCluster, type TestCluster } from '../support/cluster.ts';
import { differences } from './differences.ts';
import { guarded, type Report } from './suite.ts';

interface Recording {
  name: string;
  args: Record<string, unknown>;
  objects?: any[];
  error?: string;
  notes?: string;
  /** Recorded from a real install, not a dry run. */
  isStored: boolean;
}

interface Addon {
  folder: string;
  path: string;
  name: string;
  dependencies: string[];
  recordings: Recording[];
}

interface Result {
  objects: any[];
  problem?: string | undefined;
  notes?: string | undefined;
}

const ADDONS_AT_ONCE = 8;

export async function checkVela(root: string, report: Report, modes: { offline: boolean; live: boolean }) {
  const addons = readdirSync(root).flatMap((folder) =>
    existsSync(join(root, folder, 'addon')) ? readAddon(root, folder) : [],
  );
  if (modes.offline) await checkOffline(addons, report);
  if (modes.live) await checkLive(root, addons, report);
}

function readAddon(root: string, folder: string): Addon {
  const path = join(root, folder, 'addon');
  const file = join(path, 'metadata.yaml');
  const metadata: any = existsSync(file) ? parseYaml(readFileSync(file, 'utf8'), file, { lastKeyWins: true }) : {};
  const cases = readdirSync(join(root, folder, 'cases')).map((name) => `cases/${name}`);
  const recordings = [...cases, 'stored.json']
    .filter((name) => existsSync(join(root, folder, name)))
    .map((name) => ({
      ...JSON.parse(readFileSync(join(root, folder, name), 'utf8')),
      name: `${folder}/${name.replace('.json', '')}`,
      isStored: name === 'stored.json',
    }));
  const dependencies = (metadata.dependencies ?? []).map(({ name }: any) => name);
  return { folder, path, name: metadata.name ?? folder, dependencies, recordings };
}

async function checkOffline(addons: Addon[], report: Report): Promise<void> {
  for (const { path, recordings } of addons) {
    // With no cluster, any cluster name counts as joined.
    for (const recording of recordings.filter(({ error }) => !/cluster \S+ not exist/.test(error ?? ''))) {
      const found = await guarded(async () => compare(recording, await renderAddonAt(path, recording.args)));
      report(`${recording.name} (offline)`, found);
    }
  }
}

async function checkLive(root: string, addons: Addon[], report: Report): Promise<void> {
  const crds = readManifests(join(root, 'crds.yaml'));
  const cluster = await startCluster({
    crds: [...crds, ...sluiceCrds()],
    audit: false,
  });
  try {
    const namespaces = addons.flatMap(({ recordings }) => recordings.flatMap(({ objects = [] }) => objects));
    for (const name of new Set(namespaces.flatMap(({ metadata }) => metadata.namespace ?? []))) {
      await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    }
    await cluster.applyAll(['east', 'west'].map(clusterSecret));
    await cluster.applyAll(
      [...new Set(addons.flatMap(({ dependencies }) => dependencies))].map((name) => installedByVela(name)),
    );
    await cluster.runSluice(['--only', 'watch-bridge,addon']);
    for (let left = addons; left.length > 0; ) {
      const wave = nextWave(left);
      const limit = pLimit(ADDONS_AT_ONCE);
      await Promise.all(wave.map((addon) => limit(checkInstalls, cluster, crds, addon, report)));
      left = left.filter((addon) => !wave.includes(addon));
    }
  } finally {
    await cluster.stop();
  }
}

/** Addons that can be installed side by side: they share no object, and none stands in for another's dependency. */
function nextWave(addons: Addon[]): Addon[] {
  const taken = new Set(addons.flatMap(({ dependencies }) => dependencies));
  return addons.filter(({ name, recordings }) => {
    const claims = [name, ...recordings.flatMap(({ objects = [] }) => objects.map(idOf))];
    if (claims.some((claim) => taken.has(claim))) return false;
    for (const claim of claims) taken.add(claim);
    return true;
  });
}

async function checkInstalls(cluster: TestCluster, crds: any[], addon: Addon, report: Report): Promise<void> {
  await cluster.delete(installedByVela(addon.name));
  await cluster.apply(packageConfigMap(addon.folder, filesIn(addon.path)));
  for (const recording of addon.recordings) {
    const spec = { source: sourceIn(addon.folder), parameters: recording.args, deletionPolicy: 'Force' };
    const resource = velaAddon(addon.name, spec);
    const found = await guarded(async () => {
      const result = await install(cluster, resource);
      await cluster.delete(resource);
      await eventually(async () => {
        if (await cluster.find(resource, addon.name)) throw new Error(`VelaAddon ${addon.name} is still there`);
      });
      return compare({ ...recording, objects: recording.objects?.map((object) => asServed(object, crds)) }, result);
    });
    report(`${recording.name} (live)`, found);
  }
}

async function install(cluster: TestCluster, resource: any): Promise<Result> {
  await cluster.apply(resource);
  const settled = await eventually(async () => {
    const present = await cluster.refresh(resource);
    if (!conditionIn(present)) throw new Error(`VelaAddon ${resource.metadata.name} has no status`);
    return present;
  });
  const { notes, installedResources = {} } = settled.status;
  const ready = conditionIn(settled);
  // No controller runs the Application here, so waiting for it is as far as an install gets.
  if (ready.reason !== 'ApplicationNotReady' && !conditionIn(settled, 'Stalled')) throw new Error(ready.message);
  const entries = Object.values<any[]>(installedResources).flat();
  const application = installedByVela(resource.metadata.name);
  const stray = entries.length === 0 && (await cluster.find(application, application.metadata.name, 'vela-system'));
  const objects = await Promise.all(entries.map((entry) => cluster.get(entry, entry.name, entry.namespace)));
  return { objects: stray ? [stray] : objects, notes, problem: conditionIn(settled, 'Stalled')?.message };
}

/** What the real CRDs make of a recorded dry run: their version and defaults, and no nulls or unknown fields. */
function asServed(recorded: any, crds: any[]): any {
  if (!recorded.kind?.endsWith('Definition') || !recorded.apiVersion.startsWith('core.oam.dev/')) return recorded;
  const object = { ...(applyMergePatch({}, recorded) as any), apiVersion: 'core.oam.dev/v1beta1' };
  const [served] = crds.find(({ spec }) => spec.names.kind === object.kind).spec.versions;
  const known = served.schema.openAPIV3Schema.properties.spec.properties;
  object.spec = Object.fromEntries(Object.entries(object.spec).filter(([key]) => key in known));
  // The CRD requires a workload. This is the one that KubeVela's webhook fills in.
  if (known.workload) object.spec.workload ??= { type: 'autodetects.core.oam.dev' };
  const terraform = object.spec.schematic?.terraform;
  if (terraform) Object.assign(terraform, { type: 'hcl', deleteResource: true, ...terraform });
  if (terraform?.providerRef) terraform.providerRef.namespace ??= 'default';
  return object;
}

function compare({ objects = [], error, notes, args, isStored }: Recording, result: Result): string[] {
  const written = result.objects.filter(({ kind }) => kind !== 'VelaAddon');
  if (error)
    return result.problem
      ? written.map((object) => `refused, yet wrote ${idOf(object)}`)
      : [`not refused; vela said: ${error}`];
  if (result.problem) return [`refused: ${result.problem}`];
  const application = written.find(({ kind }) => kind === 'Application');
  const secret = written.find(({ kind, metadata }) => kind === 'Secret' && metadata.name.startsWith('addon-secret-'));
  const storedArgs = secret ? JSON.parse(Buffer.from(secret.data.addonParameterDataKey, 'base64').toString()) : {};
  const byId = (list: any[]) =>
    Object.fromEntries(list.map((object) => [idOf(object), comparable(object, isStored, application)]));
  return [
    ...differences('objects', byId(objects), byId(written.filter((object) => isStored || object !== secret))),
    ...differences('stored args', args, storedArgs),
    ...(isStored ? differences('notes', notes, result.notes) : []),
  ];
}

function idOf({ kind = 'Application', metadata }: any): string {
  return `${kind} ${metadata.namespace ?? ''}/${metadata.name}`;
}

function comparable(given: any, isStored: boolean, application: any): any {
  const { status: _status, metadata, ...object } = structuredClone(given);
  const kept = (texts: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(texts).filter(([key]) => !/^(sluice\.dev\/|oam\.dev\/render-hash$)/.test(key)));
  const { 'app.oam.dev/publishVersion': published, ...annotations } = kept(metadata.annotations);
  const cue = object.spec?.schematic?.cue;
  if (cue) cue.template = canonicalCue(cue.template);
  for (const key of ['schema', 'expanded-writer', 'ui-schema']) {
    if (object.data?.[key]) object.data[key] = parseYaml(object.data[key], key);
  }
  const owners = metadata.ownerReferences?.map((owner: any) => ({
    ...owner,
    uid: owner.uid === application?.metadata.uid ? '<uid of the Application>' : owner.uid,
  }));
  const installed = isStored && { owners, published: published?.replace(/\d{17}$/, '<timestamp>') };
  const type = { apiVersion: 'core.oam.dev/v1beta1', kind: 'Application' };
  return { ...type, ...object, metadata: { labels: kept(metadata.labels), annotations, ...installed } };
}

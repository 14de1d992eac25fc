import { accessSync, constants, readFileSync } from 'node:fs';
import type { Args } from '../../functions/addon/args.ts';
import { VELA_ADDON, type VelaAddon } from '../../functions/addon/kinds.ts';
import { addonFunction } from '../../functions/addon/reconcile.ts';
import { InputError } from '../../shared/data/errors.ts';
import { isRecord } from '../../shared/data/json.ts';
import { decodeText } from '../../shared/data/text.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { isKind, type KubeObject } from '../../shared/kube/objects.ts';
import { invoke } from '../../shared/pipeline/function.ts';
import { workloadKey } from '../../shared/pipeline/workload.ts';
import { EXIT, printObjects, tell } from '../output.ts';
import { readAddon, reading } from './read.ts';
import { applySet } from './set-values.ts';

export interface RenderAddonsOptions {
  addon: string[];
  values?: string | undefined;
  set: string[];
  output: 'yaml' | 'json';
  /** Has no effect here: these args come from the user, and none from a Secret. */
  showSecrets?: boolean | undefined;
}

export interface AddonRendering {
  objects: KubeObject[];
  notes?: string | undefined;
  problem?: string | undefined;
}

/** `sluice render --addon`. */
export async function renderAddons({ addon: paths, values, set, output }: RenderAddonsOptions): Promise<void> {
  const args = set.reduce(applySet, values === undefined ? {} : readValues(values));
  for (const path of paths) reading(path, () => accessSync(path, constants.R_OK));
  const all: KubeObject[] = [];
  for (const path of paths) {
    const { objects, notes, problem } = await renderAddonAt(path, args);
    all.push(...objects);
    if (notes) tell(notes);
    if (problem) tell(`${path}: ${problem}`);
    if (problem) process.exitCode = EXIT.refused;
  }
  printObjects(all, output);
}

/** Runs the addon function over a cluster of its own, in memory, that holds nothing but the addon's VelaAddon. */
export async function renderAddonAt(path: string, parameters: Args): Promise<AddonRendering> {
  const addon = await readAddon(path).catch((error: unknown) => {
    if (error instanceof InputError) return error;
    throw error;
  });
  if (addon instanceof InputError) return { objects: [], problem: addon.message };
  const client = new MemoryClient();
  const metadata = { name: addon.metadata.name };
  client.seed({ apiVersion: VELA_ADDON.apiVersion, kind: VELA_ADDON.kind, metadata, spec: { parameters } });
  const invocation = { client, mode: 'offline', environment: process.env } as const;
  const outcome = await invoke(addonFunction(addon), workloadKey(VELA_ADDON, metadata), invocation);
  const written = client.changes().flatMap(({ after }) => (after ? [withoutBookkeeping(after)] : []));
  const resource = written.find((object): object is VelaAddon => isKind(object, VELA_ADDON));
  return {
    objects: [...written.filter((object) => object !== resource), ...(resource ? [resource] : [])],
    notes: resource?.status?.notes,
    problem: outcome.kind === 'done' ? undefined : outcome.reason,
  };
}

function withoutBookkeeping(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, resourceVersion: undefined } };
}

function readValues(path: string): Args {
  const bytes = reading(path, () => readFileSync(path === '-' ? 0 : path));
  const values = parseYaml(decodeText(bytes, path), path) ?? {};
  if (!isRecord(values)) throw new InputError(`${path}: expected a map of parameters`);
  return values;
}

import { InputError } from '../../shared/data/errors.ts';
import { compareText, isRecord, own } from '../../shared/data/json.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { CONFIG_MAP, type ConfigMap } from '../../shared/kube/core-kinds.ts';
import { describeObject } from '../../shared/kube/objects.ts';
import { canonicalQuantity, type Quantity } from '../../shared/kube/quantity.ts';
import type { ComponentScope } from '../../shared/kubeblocks/component/scope.ts';
import { type ComponentId, componentLabels } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, type Item, type ScriptConfig } from '../../shared/kubeblocks/parameter-kinds.ts';
import { checkReachable } from '../../shared/kubeblocks/tenancy.ts';
import { type Entry, sourceRef } from './entries.ts';
import { printGoYaml } from './go-yaml.ts';
import {
  copyName,
  fragmentName,
  LAZY_RENDER,
  MANAGER_FILE,
  managerConfigName,
  RELOAD_FILE,
  scriptsPath,
} from './names.ts';

export const FRAGMENT_FILE = 'fragment.yaml';
const LAZY_FILE = 'lazy-rendered-config.yaml';

/** A ConfigMap as it should be. Its labels and annotations are set only when it is created. */
export interface Wanted {
  name: string;
  labels?: Record<string, string> | undefined;
  annotations?: Record<string, string> | undefined;
  data: Record<string, string>;
  /** The file that Sluice prints, and so compares as parsed. */
  printed?: string | undefined;
  /** The ConfigMap that it is a copy of. */
  source?: string;
}

function printedFile(name: string, value: unknown, others?: Wanted['data']): Pick<Wanted, 'data' | 'printed'> {
  return { data: { ...others, [name]: printGoYaml(value) }, printed: name };
}

/** Fields of a custom resource as KubeBlocks has them: with the CRD's defaults, and without empty ones. */
function asTyped(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asTyped);
  if (!isRecord(value)) return value;
  const fields = Object.entries(value)
    .filter(([, item]) => item !== '' && !(Array.isArray(item) && item.length === 0))
    .map(([key, item]) => [key, key === 'matchLabels' ? item : asTyped(item)]);
  if (value.scriptConfigMapRef) fields.unshift(['namespace', 'default']);
  if (value.resource) fields.push(['divisor', canonicalQuantity((value.divisor as Quantity | undefined) ?? 0)]);
  return Object.fromEntries(fields);
}

export function managerConfig(id: ComponentId, entries: Entry[]): Wanted {
  const list = entries.map(({ file, template, format, reloadType, action, downwardActions, mount }) => ({
    tplScriptTrigger: null,
    ...(asTyped({ ...action, configSpec: template, formatterConfig: format }) as object),
    configFile: file,
    downwardAPIOptions: downwardActions.length > 0 ? asTyped(downwardActions) : null,
    mountPoint: mount.mountPath,
    reloadType,
    tplConfig: action.tplScriptTrigger ? `${scriptsPath(template.name)}/${RELOAD_FILE}` : '',
  }));
  return { name: managerConfigName(id), labels: componentLabels(id), ...printedFile(MANAGER_FILE, list) };
}

export function publishedFragment(id: ComponentId, fragment: object): Wanted {
  return { name: fragmentName(id), labels: componentLabels(id), ...printedFile(FRAGMENT_FILE, fragment) };
}

export async function scriptCopy(scope: ComponentScope, entry: Entry, script: ScriptConfig): Promise<Wanted> {
  const source = await scope.require(CONFIG_MAP, sourceRef(script));
  const { metadata, data = {} } = source;
  const { labels, annotations } = metadata;
  const copy = {
    name: copyName(scope.subject.id, metadata.name),
    labels,
    annotations,
    data,
    source: describeObject(CONFIG_MAP, metadata),
  };
  if (script !== entry.action.tplScriptTrigger) return copy;
  return {
    ...copy,
    ...printedFile(RELOAD_FILE, { ...reloadSettings(source), formatterConfig: asTyped(entry.format) }, data),
  };
}

function reloadSettings({ metadata, data = {} }: ConfigMap): Record<string, unknown> {
  const place = `${describeObject(CONFIG_MAP, metadata)}: ${RELOAD_FILE}`;
  const text = data[RELOAD_FILE];
  if (text === undefined) throw new InputError(`${place} is missing, and a tplScriptTrigger needs it`);
  const settings = parseYaml(text, place, { lastKeyWins: true });
  if (isRecord(settings) && typeof settings.scripts === 'string' && own(data, settings.scripts) !== undefined)
    return settings;
  const others = Object.keys(data).filter((name) => name !== RELOAD_FILE);
  throw new InputError(`${place}: scripts must name a file beside it (${others.join(', ') || 'there is none'})`);
}

/** An item whose custom template the sidecar is to render. */
export type LazyItem = Item & Required<Pick<Item, 'userConfigTemplates'>>;

export async function lazyItems({ kube, subject }: ComponentScope): Promise<LazyItem[]> {
  if (subject.cluster.metadata.annotations?.[LAZY_RENDER] !== 'true') return [];
  const parameters = await kube.member(COMPONENT_PARAMETER, subject.component.metadata);
  return (parameters?.spec.configItemDetails ?? []).filter(
    (item): item is LazyItem => item.userConfigTemplates !== undefined,
  );
}

/** It names no component, since the shards of a sharding share it. */
export async function lazyCopy(scope: ComponentScope, item: LazyItem, formatterConfig: unknown): Promise<Wanted> {
  const { id } = scope.subject;
  const { templateRef, namespace = 'default', policy = 'none' } = item.userConfigTemplates;
  checkReachable(`custom template ${templateRef}`, namespace, id.namespace, scope.environment);
  const { metadata, data = {} } = await scope.require(CONFIG_MAP, { namespace, name: templateRef });
  const source = describeObject(CONFIG_MAP, metadata);
  if (own(data, LAZY_FILE) !== undefined)
    throw new InputError(`${source}: the name ${LAZY_FILE} is kept for lazy rendering`);
  const description = {
    name: item.name,
    templateRef: item.configSpec?.template,
    namespace: item.configSpec?.namespace,
    volumeName: item.configSpec?.volumeName,
    defaultMode: item.configSpec?.defaultMode,
    legacyRenderedConfigSpec: { templateRef, namespace, policy },
    templates: Object.keys(data).sort(compareText),
    formatterConfig,
  };
  return { name: copyName(id, templateRef), source, ...printedFile(LAZY_FILE, description, data) };
}

import { compareText, escapeLikeGo, sortedJson, tryParseJson } from '../../../shared/data/json.ts';
import type { ConfigMap } from '../../../shared/kube/core-kinds.ts';
import { mergePatchBetween } from '../../../shared/kube/merge-patch.ts';
import { ANNOTATION } from '../../../shared/kubeblocks/names.ts';
import { type FileParams, type Item, itemSchema } from '../../../shared/kubeblocks/parameter-kinds.ts';

/** By file and key, a value for an override, or null to remove it. */
export type Values = Record<string, Record<string, string | null>>;

const CONFIG_SPEC_FIELDS = [
  'name',
  'template',
  'namespace',
  'volumeName',
  'defaultMode',
  'externalManaged',
  'restartOnFileChange',
];
const CUSTOM_TEMPLATE_FIELDS = ['templateRef', 'namespace', 'policy'];

function nonEmpty<T extends object>(record: T | null | undefined): T | undefined {
  return record && Object.keys(record).length > 0 ? record : undefined;
}

/** An item as the API server would store it: with its defaults, and with nothing null or empty. */
export function normalized({ name, payload, configSpec, userConfigTemplates: custom, configFileParams }: Item): Item {
  const files = Object.entries(configFileParams ?? {}).flatMap(([file, { content, parameters }]) => {
    const kept = { ...(typeof content === 'string' && { content }), ...(nonEmpty(parameters) && { parameters }) };
    return nonEmpty(kept) ? [[file, kept] as const] : [];
  });
  return {
    name,
    payload: nonEmpty(payload),
    configSpec: configSpec && { ...configSpec, namespace: configSpec.namespace ?? 'default' },
    userConfigTemplates: custom && {
      ...custom,
      namespace: custom.namespace ?? 'default',
      policy: custom.policy ?? 'none',
    },
    configFileParams: nonEmpty(Object.fromEntries(files)),
  };
}

/** The item that a ConfigMap was last written for. */
export function appliedItem({ metadata }: ConfigMap): Item | undefined {
  const item = itemSchema.safeParse(tryParseJson(metadata.annotations?.[ANNOTATION.appliedItem])).data;
  return item && normalized(item);
}

export function samePayload(left: Item['payload'], right: Item['payload']): boolean {
  return !mergePatchBetween(left ?? {}, right ?? {});
}

export function sameItem(left: Item | undefined, right: Item): boolean {
  return !!left && !mergePatchBetween(normalized(left), normalized(right));
}

/** KubeBlocks compares parts of this annotation as bytes, so it is spelt exactly as Go would spell it. */
export function appliedItemText(item: Item): string {
  const { name, payload, configSpec, userConfigTemplates, configFileParams } = normalized(item);
  const files = Object.entries(configFileParams ?? {})
    .sort(([left], [right]) => compareText(left, right))
    .map(([file, { content = null, parameters }]) => [file, { content, parameters }]);
  const inOrder = (record: object | undefined, fields: string[]) =>
    record && JSON.stringify(record, [...new Set([...fields, ...Object.keys(record)])]);
  const fields = {
    name: JSON.stringify(name),
    payload: payload && sortedJson(payload),
    configSpec: inOrder(configSpec, CONFIG_SPEC_FIELDS),
    userConfigTemplates: inOrder(userConfigTemplates, CUSTOM_TEMPLATE_FIELDS),
    configFileParams: configFileParams && sortedJson(Object.fromEntries(files)),
  };
  const present = Object.entries(fields).filter(([, text]) => text !== undefined);
  return escapeLikeGo(`{${present.map(([field, text]) => `"${field}":${text}`).join(',')}}`);
}

export function withValues(item: Item, values: Values): Item {
  const files = new Map<string, FileParams[string]>(Object.entries(item.configFileParams ?? {}));
  for (const [file, changes] of Object.entries(values)) {
    const merged = Object.entries({ ...files.get(file)?.parameters, ...changes });
    files.set(file, {
      ...files.get(file),
      parameters: Object.fromEntries(merged.filter(([, value]) => value !== null)),
    });
  }
  return normalized({ ...item, configFileParams: Object.fromEntries(files) });
}

/** The values that turn one item's overrides into the other's. */
export function valuesBetween(before: Item, after: Item): Values {
  const [old, next] = [before.configFileParams ?? {}, after.configFileParams ?? {}];
  const files = [...new Set([...Object.keys(old), ...Object.keys(next)])].map((file) => {
    const was = new Map(Object.entries(old[file]?.parameters ?? {}));
    const now = new Map(Object.entries(next[file]?.parameters ?? {}));
    const changed = [...new Set([...was.keys(), ...now.keys()])].filter((key) => was.get(key) !== now.get(key));
    return [file, Object.fromEntries(changed.map((key) => [key, now.get(key) ?? null]))] as const;
  });
  return Object.fromEntries(files.filter(([, changes]) => nonEmpty(changes)));
}

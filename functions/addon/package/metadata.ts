import { boolYaml11Tag, FAILSAFE_SCHEMA, mergeTag, nullCoreTag } from 'js-yaml';
import { InputError, within } from '../../../shared/data/errors.ts';
import type { JsonObject } from '../../../shared/data/json.ts';
import { parseYaml } from '../../../shared/data/yaml.ts';
import { type Fields, throughGoType } from '../go-types.ts';
import type { PackageFile } from './layout.ts';

export type Requirements = { vela?: string; kubernetes?: string };
export type Dependency = { name: string; version?: string };

export type AddonMetadata = JsonObject & {
  name: string;
  version: string;
  needNamespace?: string[];
  dependencies?: Dependency[];
  system?: Requirements;
  deployTo?: { runtimeCluster: boolean; runtime_cluster?: boolean };
};

const METADATA: Fields = {
  'name!': 'string',
  'version!': 'string',
  'description!': 'string',
  'icon!': 'string',
  url: 'string',
  tags: ['string'],
  uxPlugins: 'strings by name',
  annotations: 'strings by name',
  'invisible!': 'bool',
  needNamespace: ['string'],
  dependencies: [{ 'name!': 'string', version: 'string' }],
  system: { vela: 'string', kubernetes: 'string' },
  deployTo: { runtime_cluster: 'bool', 'disableControlPlane!': 'bool', 'runtimeCluster!': 'bool' },
};

/** Numbers stay as written, so that version 1.10 is not taken for 1.1. */
export const NUMBERS_AS_TEXT = FAILSAFE_SCHEMA.withTags(nullCoreTag, boolYaml11Tag, mergeTag);

const ADDON_NAME = /^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$/;

export function parseMetadata(file: PackageFile): AddonMetadata {
  const document = parseYaml(file.text, file.path, { schema: NUMBERS_AS_TEXT, lastKeyWins: true });
  return within(file.path, () => {
    const metadata = throughGoType(METADATA, document, '') as AddonMetadata;
    checkName(metadata.name, 'name');
    for (const [at, { name }] of (metadata.dependencies ?? []).entries()) checkName(name, `dependencies[${at}].name`);
    if (!metadata.version) throw new InputError('version: missing; allowed: a version such as 1.0.0');
    return metadata;
  });
}

function checkName(name: string, field: string): void {
  if (ADDON_NAME.test(name)) return;
  throw new InputError(`${field}: found ${JSON.stringify(name)}; allowed: 1 to 63 of a-z, 0-9, "-" and "."`);
}

import { digestOf } from '../../../shared/data/digest.ts';
import { InputError, within } from '../../../shared/data/errors.ts';
import { own } from '../../../shared/data/json.ts';
import { CONFIG_MAP } from '../../../shared/kube/core-kinds.ts';
import { describeObject } from '../../../shared/kube/objects.ts';
import { Waiting } from '../../../shared/pipeline/outcome.ts';
import type { AddonSpec } from '../kinds.ts';
import { LOCAL_REGISTRY } from '../names.ts';
import type { AddonPackage } from '../package/layout.ts';
import { type Pass, readInput } from '../pass.ts';
import { cachedPackage } from './archives.ts';
import { unmetRequirement } from './system.ts';
import { isSameVersion, isWanted } from './versions.ts';

export interface Installed {
  version: string;
  registry: string | undefined;
}

export interface Request {
  name: string;
  spec: AddonSpec;
  installed?: Installed | undefined;
  /** A dependency takes a pre-release when its registry has nothing else. */
  isDependency?: boolean;
  /** A package that the caller holds, in place of any source. */
  given?: AddonPackage | undefined;
}

export interface Source {
  addon: AddonPackage;
  registry: string;
  availableVersion?: string | undefined;
  availableUpgrade?: string | undefined;
}

/** The package that a spec stands for. */
export async function resolveSource(pass: Pass, request: Request): Promise<Source> {
  const reference = request.spec.source?.configMap;
  const local = request.given ?? (reference && (await packageInConfigMap(pass, reference)));
  const source = local
    ? await localSource(pass, request, local)
    : await (await import('./search.ts')).searchRegistries(pass, request);
  const { name } = source.addon.metadata;
  if (name !== request.name) {
    throw new InputError(`the package is addon ${name}, not ${request.name}: a VelaAddon is named after its addon`);
  }
  return source;
}

async function localSource(pass: Pass, { spec, installed }: Request, addon: AddonPackage): Promise<Source> {
  const { version, system } = addon.metadata;
  const wanted = spec.version;
  if (wanted && !within('version', () => isWanted(version, wanted))) {
    throw new InputError(`the package is version ${version}, but spec.version asks for ${wanted}`);
  }
  const unmet = !(installed && isSameVersion(version, installed.version)) && (await unmetRequirement(pass, system));
  if (unmet) throw new InputError(`version ${version} ${unmet} (skipVersionCheck installs it anyway)`);
  return { addon, registry: LOCAL_REGISTRY };
}

async function packageInConfigMap(pass: Pass, reference: NonNullable<AddonSpec['source']>['configMap']) {
  const place = describeObject(CONFIG_MAP, reference);
  const configMap = await readInput(pass, CONFIG_MAP, reference);
  if (!configMap) throw new Waiting(`${place}, which is to hold the package, does not exist`);
  const keys = Object.keys(configMap.binaryData ?? {});
  const key = reference.key ?? (keys.length === 1 ? keys[0] : undefined);
  const encoded = key === undefined ? undefined : own(configMap.binaryData, key);
  if (encoded === undefined) {
    const lacking = key === undefined ? 'spec.source.configMap.key must name the tarball' : `no tarball at key ${key}`;
    throw new InputError(`${place}: ${lacking}; its binaryData has: ${keys.join(', ') || 'nothing'}`);
  }
  return cachedPackage(digestOf(encoded), `${place}, key ${key}`, async () => Buffer.from(encoded, 'base64'));
}

import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { digestOf } from '../../../shared/data/digest.ts';
import { InputError, UnsupportedError } from '../../../shared/data/errors.ts';
import { compareText, own, tryParseJson } from '../../../shared/data/json.ts';
import { decodeText } from '../../../shared/data/text.ts';
import { parseYaml } from '../../../shared/data/yaml.ts';
import { CONFIG_MAP } from '../../../shared/kube/core-kinds.ts';
import { conforming, describeObject } from '../../../shared/kube/objects.ts';
import { ADDON_LIMITS } from '../limits.ts';
import { REGISTRY_CONFIG_MAP } from '../names.ts';
import type { AddonPackage } from '../package/layout.ts';
import { NUMBERS_AS_TEXT, type Requirements } from '../package/metadata.ts';
import { isAskedFor, isRequested, type Pass, readInput } from '../pass.ts';
import { cachedPackage } from './archives.ts';
import { download, type RegistryAccess } from './download.ts';
import { compareVersionTexts } from './versions.ts';

export interface Registry {
  name: string;
  /** The addon's versions here, newest first. */
  releases(addon: string): Promise<Release[]>;
}

export interface Release {
  version: string;
  requirements: Requirements | undefined;
  load(): Promise<AddonPackage>;
}

const text = z.string().nullish();
const helmSchema = z.looseObject({
  url: z.string(),
  username: text,
  password: text,
  insecureSkipTLS: z.boolean().optional(),
});
const registriesSchema = z.record(z.string(), z.record(z.string(), z.unknown()));
const indexSchema = z.looseObject({ entries: z.record(z.string(), z.unknown()).nullish() });
const entrySchema = z.looseObject({
  version: z.string(),
  urls: z.array(z.string()).nullish(),
  digest: text,
  annotations: z.looseObject({ 'system.vela': text, 'system.kubernetes': text }).nullish(),
});
type Index = z.infer<typeof indexSchema>;
type Entry = z.infer<typeof entrySchema>;

/** KubeVela's registries, in order of name. */
export async function readRegistries(pass: Pass): Promise<Registry[]> {
  const ref = { namespace: pass.namespace, name: REGISTRY_CONFIG_MAP };
  const json = (await readInput(pass, CONFIG_MAP, ref))?.data?.registries || '{}';
  const place = `${describeObject(CONFIG_MAP, ref)}, key registries`;
  return Object.entries(conforming(registriesSchema, tryParseJson(json), place))
    .sort(([left], [right]) => compareText(left, right))
    .map(([name, entry]) => ({ name, releases: async (addon) => releasesIn(pass, accessTo(pass, entry), addon) }));
}

function accessTo({ kube }: Pass, entry: Record<string, unknown>): RegistryAccess {
  if (!entry.helm) {
    const kind = Object.keys(entry).find((key) => key !== 'name' && entry[key]) ?? 'unknown';
    throw new UnsupportedError(`it is of kind ${kind}, and Sluice reads only registries of kind helm`);
  }
  const helm = conforming(helmSchema, entry.helm, 'helm');
  const url = webAddress(helm.url);
  const username = helm.username || decodeURIComponent(url.username);
  const password = helm.password || decodeURIComponent(url.password);
  kube.secrets.add(password);
  Object.assign(url, { username: '', password: '', pathname: url.pathname.replace(/\/?$/, '/') });
  const authorization = username ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : undefined;
  return { url, authorization, insecureSkipTLS: helm.insecureSkipTLS ?? false };
}

function webAddress(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') throw new InputError('url: allowed: http or https');
  if (base && url.origin === base.origin) url.search ||= base.search;
  return url;
}

async function releasesIn(pass: Pass, access: RegistryAccess, addon: string): Promise<Release[]> {
  const listed = own((await indexOf(pass, access)).entries, addon) ?? [];
  return conforming(z.array(entrySchema), listed, `index.yaml: entries.${addon}`)
    .toSorted((left, right) => compareVersionTexts(right.version, left.version))
    .map((entry) => {
      const vela = entry.annotations?.['system.vela'] ?? undefined;
      const kubernetes = entry.annotations?.['system.kubernetes'] ?? undefined;
      const key = digestOf([access.url.href, access.authorization, entry]);
      return {
        version: entry.version,
        requirements: vela || kubernetes ? { vela, kubernetes } : undefined,
        load: () => cachedPackage(key, `${addon} ${entry.version}`, () => fetchArchive(pass, access, entry)),
      };
    });
}

const INDEX_LIFE_MS = 15_000;
const indexes = new LRUCache<string, { index: Promise<Index>; readBy: WeakSet<Pass>; isDown?: true }>({
  max: 32,
  ttl: INDEX_LIFE_MS,
});

/** Settled addons share an index for a moment. Any other reads it afresh, lest it be refused over an old one. */
function indexOf(pass: Pass, access: RegistryAccess): Promise<Index> {
  const key = digestOf({ ...access, url: access.url.href });
  const known = indexes.get(key);
  const isSettled = !isAskedFor(pass) && !!pass.status.installedVersion && pass.status.phase !== 'failed';
  if (known && (isSettled || (known.isDown && !isRequested(pass)) || known.readBy.has(pass))) return known.index;
  const started = Date.now();
  const fresh = { index: fetchIndex(pass, access), readBy: new WeakSet([pass]) };
  indexes.set(key, fresh);
  // A failure is remembered for about as long as it took: a dead host is not waited for by everyone in turn.
  fresh.index.catch(() => indexes.set(key, { ...fresh, isDown: true }, { ttl: 1 + 3 * (Date.now() - started) }));
  return fresh.index;
}

async function fetchIndex(pass: Pass, access: RegistryAccess): Promise<Index> {
  const file = 'index.yaml';
  const bytes = await download(pass, webAddress(file, access.url), access, ADDON_LIMITS.indexBytes);
  return conforming(indexSchema, parseYaml(decodeText(bytes, file), file, { schema: NUMBERS_AS_TEXT }), file);
}

async function fetchArchive(pass: Pass, access: RegistryAccess, { urls, digest }: Entry): Promise<Buffer> {
  let failure: unknown = new InputError('the index gives no url');
  for (const url of urls ?? []) {
    try {
      const archive = await download(pass, webAddress(url, access.url), access, ADDON_LIMITS.archiveBytes);
      const found = hash('sha256', archive);
      if (!digest || digest.toLowerCase().replace(/^sha256:/, '') === found) return archive;
      throw new InputError(`the download has the digest ${found}, but the index says ${digest}`);
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

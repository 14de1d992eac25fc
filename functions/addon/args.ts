import { InputError } from '../../shared/data/errors.ts';
import { goJson, isRecord, own, tryParseJson } from '../../shared/data/json.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { SECRET, type Secret, secretText } from '../../shared/kube/core-kinds.ts';
import { describeObject, type Metadata } from '../../shared/kube/objects.ts';
import type { SecretMask } from '../../shared/kube/secret-mask.ts';
import { Waiting } from '../../shared/pipeline/outcome.ts';
import type { AddonSpec } from './kinds.ts';
import { ADDON_LIMITS, checkData } from './limits.ts';
import { ARGS_KEY, argsSecretName, VELA_HASH_LABEL } from './names.ts';
import { type Pass, readInput } from './pass.ts';

export type Args = Record<string, unknown>;

export interface ResolvedArgs {
  args: Args;
  /** What NOTES.cue sees as `context.installer`. */
  installer: Args;
  /** What the install in place was given. */
  stored: Args;
  /** Whether some args are declared nowhere, and so would be lost with the args Secret. */
  inherits: boolean;
  /** Annotations for the copy of those args. */
  copyMarks: Record<string, string> | undefined;
  /** Whether `clusters` is one of the parameters, and so goes when it is taken out of them. */
  clustersInParameters: true | undefined;
}

/** On the copy: the hash label that the args Secret had when `vela` last wrote it. */
const COPIED_HASH = 'sluice.dev/copied-hash';

type SecretSource = NonNullable<AddonSpec['parametersFrom']>['secret'];

/** Sluice's own copy of inherited args. The args Secret itself goes whenever the Application does. */
export function argsCopyName(addon: string): string {
  return `sluice-args-${addon}`;
}

/** The args that the spec stands for: what it leaves out stays as it is installed. */
export async function resolveArgs(pass: Pass): Promise<ResolvedArgs> {
  const { kube, namespace, name, spec } = pass;
  const [original, copy] = await Promise.all([
    kube.get(SECRET, { namespace, name: argsSecretName(name) }),
    kube.get(SECRET, { namespace, name: argsCopyName(name) }),
  ]);
  const velaHash = original?.metadata.labels?.[VELA_HASH_LABEL] ?? copy?.metadata.annotations?.[COPIED_HASH];
  // `vela` marks each of its writes with a new hash, and a hand edit does not.
  const latest = copy && velaHash === copy.metadata.annotations?.[COPIED_HASH] ? copy : original;
  const stored = storedArgs(latest);
  const source = spec.parametersFrom?.secret;
  const readsOwnSecret = source?.namespace === namespace && source.name === argsSecretName(name);
  const secret = readsOwnSecret ? (original ?? copy) : source && (await readInput(pass, SECRET, source));
  const isDeclared = !!(source ?? spec.parameters);
  if (!isDeclared && latest) checkReadable(latest);
  const hidden = source ? argsFrom(source, secret) : isDeclared ? {} : stored;
  maskValues({ ...hidden, clusters: undefined }, kube.secrets);
  const { installerRuntimeOption, ...merged } = mergeArgs(hidden, spec.parameters ?? {});
  const declaredClusters = spec.clusters ?? merged.clusters;
  const keptClusters = pass.status.clustersInParameters ? undefined : stored.clusters;
  const clusters = spec.clusters?.length === 0 ? undefined : (declaredClusters ?? keptClusters);
  const args = { ...merged, clusters };
  checkDepth(args);
  checkData(args, 'parameters');
  return {
    args: Object.fromEntries(Object.entries(args).filter(([, value]) => value !== undefined)),
    installer: isRecord(installerRuntimeOption) ? installerRuntimeOption : {},
    stored,
    copyMarks: velaHash ? { [COPIED_HASH]: velaHash } : undefined,
    clustersInParameters: (isDeclared && !spec.clusters && merged.clusters !== undefined) || undefined,
    inherits: readsOwnSecret || !isDeclared || (declaredClusters === undefined && clusters !== undefined),
  };
}

/** Maps merge, and anything else is replaced whole. */
function mergeArgs(base: Args, over: Args): Args {
  const merged = Object.entries(over).map(([key, value]) => {
    const under = own(base, key);
    return [key, isRecord(under) && isRecord(value) ? mergeArgs(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** The args in an args Secret, read as `vela` reads them. */
export function storedArgs(secret: Secret | undefined): Args {
  const text = secret && secretText(secret, ARGS_KEY);
  if (text === undefined) return secret ? Object.fromEntries(entriesOf(secret)) : {};
  const args = tryParseJson(text);
  return isRecord(args) ? args : {};
}

/** Taking damaged args for none would install the addon's defaults over the user's settings. */
function checkReadable(secret: Secret): void {
  const args = tryParseJson(secretText(secret, ARGS_KEY) ?? '{}');
  if (args === null || isRecord(args)) return;
  const place = `${describeObject(SECRET, secret.metadata)}, key ${ARGS_KEY}`;
  throw new InputError(`${place}: the installed args are not a JSON map; correct them, or give spec.parameters`);
}

export function argsSecret(metadata: Metadata, args: Args): Secret {
  const data = { [ARGS_KEY]: Buffer.from(goJson(args)).toString('base64') };
  return { apiVersion: SECRET.apiVersion, kind: SECRET.kind, metadata, type: 'Opaque', data };
}

function argsFrom(source: SecretSource, secret: Secret | undefined): Args {
  const place = describeObject(SECRET, source);
  if (!secret) throw new Waiting(`parametersFrom: ${place} does not exist`);
  const key = source.key ?? (own(secret.data, ARGS_KEY) === undefined ? undefined : ARGS_KEY);
  const args = key === undefined ? entriesOf(secret).map(nested).reduce(mergeArgs, {}) : argsIn(secret, key, place);
  return Object.fromEntries(Object.entries(args).filter(([name]) => source.only?.includes(name) ?? true));
}

function argsIn(secret: Secret, key: string, place: string): Args {
  const text = secretText(secret, key);
  if (text === undefined) throw new Waiting(`parametersFrom: ${place} has no key ${key}`);
  const args = parseSecretYaml(text, `parametersFrom: ${place}, key ${key}`) ?? {};
  if (!isRecord(args))
    throw new InputError(`parametersFrom: ${place}, key ${key}: allowed: a YAML or JSON map of args`);
  return args;
}

function parseSecretYaml(text: string, place: string): unknown {
  try {
    return parseYaml(text, place);
  } catch (error) {
    // A password that starts with `*` or `!` is taken for an alias or a tag, which the reason would quote.
    if (error instanceof InputError) error.message = error.message.replace(/(: invalid YAML): .*/s, '$1');
    throw error;
  }
}

function entriesOf(secret: Secret): [string, string][] {
  return Object.keys(secret.data ?? {}).map((key) => [key, secretText(secret, key) ?? '']);
}

/** The entry `aws.key` stands for `aws: {key: ...}`. */
function nested([key, value]: [string, string]): Args {
  return key.split('.').reduceRight<unknown>((inner, name) => ({ [name]: inner }), value) as Args;
}

function maskValues(value: unknown, secrets: SecretMask): void {
  if (typeof value === 'string' || typeof value === 'number') secrets.add(String(value));
  else if (typeof value === 'object' && value) for (const item of Object.values(value)) maskValues(item, secrets);
}

function checkDepth(value: unknown, depth = 0): void {
  if (depth > ADDON_LIMITS.argsDepth) throw new InputError(`parameters nest past ${ADDON_LIMITS.argsDepth} levels`);
  if (typeof value === 'object' && value) for (const item of Object.values(value)) checkDepth(item, depth + 1);
}

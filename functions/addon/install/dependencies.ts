import { digestOf } from '../../../shared/data/digest.ts';
import { InputError, messageOf, within } from '../../../shared/data/errors.ts';
import { hasStatus } from '../../../shared/kube/client.ts';
import { isDeleting } from '../../../shared/kube/objects.ts';
import { outcomeOf, Waiting } from '../../../shared/pipeline/outcome.ts';
import { type AddonSpec, APPLICATION, VELA_ADDON, type VelaAddon } from '../kinds.ts';
import { ADDON_LIMITS } from '../limits.ts';
import { applicationName, installedVersionOf } from '../names.ts';
import type { Dependency } from '../package/metadata.ts';
import { announce, applicationOf, type Pass, waitFor } from '../pass.ts';
import { resolveSource, type Source } from '../source/resolve.ts';
import { isRelease, meets } from '../source/versions.ts';

/** On a VelaAddon that Sluice created: the addon that needed it. */
const REQUIRED_BY = 'sluice.dev/required-by';
/** Beside it, a digest of the spec that Sluice gave it. Once that differs, the VelaAddon is the user's. */
const GENERATED_SPEC = 'sluice.dev/generated-spec';

interface Missing {
  name: string;
  /** What to declare, unless a VelaAddon exists already. */
  spec: AddonSpec | undefined;
}

interface Walk {
  pass: Pass;
  /** Addons whose own dependencies have been looked at. */
  visited: Set<string>;
  problems: unknown[];
}

/**
 * Returns once every dependency is installed. Until then it declares the first missing one as a VelaAddon of its own,
 * and waits. Nothing is declared unless all of them, at any depth, can be had.
 */
export async function ensureDependencies(pass: Pass, source: Source, clusters: unknown): Promise<void> {
  const walk: Walk = { pass, visited: new Set(), problems: [] };
  const [next] = await missingUnder(walk, source, [pass.name]);
  if (walk.problems.length > 0) throw gravestOf(walk.problems);
  const wanted = Array.isArray(clusters) ? clusters.map(String) : [];
  if (!next) {
    for (const { name } of source.addon.metadata.dependencies ?? []) await widen(pass, name, wanted);
    return;
  }
  if (next.spec) {
    const { overrideDefinitions, skipVersionCheck } = pass.spec;
    const spec = { ...next.spec, clusters: wanted, overrideDefinitions, skipVersionCheck };
    const { apiVersion, kind } = VELA_ADDON;
    const metadata = { name: next.name, annotations: { [REQUIRED_BY]: pass.name } };
    await pass.kube.create(VELA_ADDON, generated({ apiVersion, kind, metadata }, spec));
    await announce(pass, 'DependencyDeclared', `Created VelaAddon ${next.name}`);
  }
  throw new Waiting(`waiting for dependency ${next.name} to be installed; see VelaAddon ${next.name}`);
}

async function missingUnder(walk: Walk, source: Source, path: string[]): Promise<Missing[]> {
  const missing: Missing[] = [];
  for (const dependency of source.addon.metadata.dependencies ?? []) {
    try {
      const found = await examine(walk, dependency, source.registry, path);
      if (found) missing.push(found);
    } catch (error) {
      if (hasStatus(error, 404, 409)) throw error;
      walk.problems.push(error);
    }
  }
  return missing;
}

/** Undefined if the dependency is installed. */
async function examine(walk: Walk, { name, version }: Dependency, registry: string, path: string[]) {
  const { pass, visited } = walk;
  const application = await applicationOf(pass, name);
  const installed = application && !isDeleting(application) ? installedVersionOf(application) : undefined;
  const place = `dependency ${name} of ${path.at(-1)}`;
  if (installed && (!version || within(place, () => meets(installed, version)))) return undefined;
  waitFor(pass, [{ kind: APPLICATION, ref: { namespace: pass.namespace, name: applicationName(name) } }]);
  if (installed) throw new InputError(`${place}: version ${installed} is installed; allowed: ${version}`);
  if (path.includes(name)) throw new InputError(`dependency cycle: ${[...path, name].join(' -> ')}`);
  if (path.length > ADDON_LIMITS.dependencyDepth) {
    throw new InputError(`dependencies nest past ${ADDON_LIMITS.dependencyDepth} levels`);
  }
  const declared = await pass.kube.get(VELA_ADDON, { name });
  const source = await locate(pass, { name, version }, declared, registry).catch((error: unknown) => {
    // An addon that no registry has may yet be declared from a package of its own.
    throw new (outcomeOf(error).kind === 'retry' ? Error : Waiting)(`${place}: ${messageOf(error)}`);
  });
  if (!visited.has(name)) {
    visited.add(name);
    await missingUnder(walk, source, [...path, name]);
  }
  const found = source.addon.metadata.version;
  const spec = { registry: source.registry, version: version ?? (isRelease(found) ? undefined : found) };
  return { name, spec: declared ? undefined : spec };
}

/** A dependency comes from its own VelaAddon, else from the dependent's registry, else from any. */
async function locate(pass: Pass, { name, version }: Dependency, declared: VelaAddon | undefined, registry: string) {
  if (declared) return resolveSource(pass, { name, spec: declared.spec ?? {} });
  const from = (spec: AddonSpec) => resolveSource(pass, { name, spec, isDependency: true });
  return from({ version, registry }).catch(() => from({ version }));
}

function gravestOf(problems: unknown[]): Error {
  const kinds = problems.map((problem) => outcomeOf(problem).kind);
  const Problem = kinds.includes('refused') ? InputError : kinds.includes('retry') ? Error : Waiting;
  return new Problem([...new Set(problems.map(messageOf))].join('; '));
}

/** A dependency that Sluice declared follows its dependents to their clusters. One of the user's is left alone. */
async function widen({ kube }: Pass, name: string, wanted: string[]): Promise<void> {
  const declared = await kube.get(VELA_ADDON, { name });
  const present = declared?.spec?.clusters;
  if (!present?.length || declared?.metadata.annotations?.[GENERATED_SPEC] !== digestOf(declared?.spec)) return;
  const clusters = wanted.length === 0 ? [] : [...new Set([...present, ...wanted])];
  await kube.update(VELA_ADDON, declared, generated(declared, { ...declared.spec, clusters }));
}

function generated(resource: VelaAddon, spec: AddonSpec): VelaAddon {
  const annotations = { ...resource.metadata.annotations, [GENERATED_SPEC]: digestOf(spec) };
  return { ...resource, metadata: { ...resource.metadata, annotations }, spec };
}

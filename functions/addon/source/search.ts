import { InputError, messageOf, within } from '../../../shared/data/errors.ts';
import type { Pass } from '../pass.ts';
import { type Registry, type Release, readRegistries } from './registries.ts';
import type { Request, Source } from './resolve.ts';
import { unmetRequirement } from './system.ts';
import { compareVersionTexts, isExact, isRelease, isSameVersion, isWanted } from './versions.ts';

const MOST_VERSIONS_NAMED = 5;

/** The first registry that has a fitting version supplies it. One that fails to answer is passed over. */
export async function searchRegistries(pass: Pass, request: Request): Promise<Source> {
  const problems: string[] = [];
  let isTransient = false;
  for (const registry of await registriesFor(pass, request)) {
    let releases: Release[] | undefined;
    try {
      releases = await registry.releases(request.name);
      const choice = await choose(pass, request, releases);
      if (typeof choice !== 'string') return await sourceOf(pass, request, registry, releases, choice);
      problems.push(`registry ${registry.name}: ${choice}`);
    } catch (error) {
      // A package that is there but wrong is not swapped for another registry's.
      if (releases && error instanceof InputError) throw error;
      isTransient ||= !(error instanceof InputError);
      problems.push(`registry ${registry.name}: ${messageOf(error)}`);
    }
  }
  const wanted = [request.name, request.spec.version ?? request.installed?.version ?? []].flat().join(' ');
  const reasons = problems.join('; ') || 'no registry is configured, and there is no spec.source';
  throw new (isTransient ? Error : InputError)(`cannot get addon ${wanted}: ${reasons}`);
}

/** An installed addon keeps to its registry, so that another cannot slip in a package of the same name. */
async function registriesFor(pass: Pass, { spec, installed }: Request): Promise<Registry[]> {
  const all = await readRegistries(pass);
  const named = all.filter(({ name }) => name === (spec.registry ?? installed?.registry));
  if (named.length > 0) return named;
  if (!spec.registry) return all;
  const known = all.map(({ name }) => name).join(', ') || 'none';
  throw new InputError(`spec.registry: there is no registry ${spec.registry}; configured: ${known}`);
}

/** The release to install, or why there is none. */
async function choose(pass: Pass, request: Request, releases: Release[]): Promise<Release | string> {
  if (releases.length === 0) return 'it has no such addon';
  const candidates = candidatesFor(request, releases);
  const fitting = await firstFitting(pass, request, candidates);
  if (fitting) return fitting;
  const [newest] = candidates;
  if (!newest) {
    const versions = releases.slice(0, MOST_VERSIONS_NAMED).map(({ version }) => version);
    const lacking = request.spec.version || request.installed ? 'no such version' : 'only pre-releases; name one';
    return `it has ${lacking} (newest: ${versions.join(', ')})`;
  }
  const unmet = await unmetRequirement(pass, await requirementsOf(newest));
  return `version ${newest.version} ${unmet} (skipVersionCheck installs it anyway)`;
}

function candidatesFor(request: Request, releases: Release[]): Release[] {
  const { spec, installed, isDependency } = request;
  const isHeld =
    installed && (!spec.version || (spec.upgradePolicy !== 'Auto' && isAllowed(installed.version, request)));
  if (isHeld) return releases.filter(({ version }) => isSameVersion(version, installed.version));
  const allowed = releases.filter(({ version }) => isAllowed(version, request));
  if (allowed.length === 0 && isDependency && !spec.version) return releases;
  // An automatic upgrade never goes back, even if the registry loses the installed version.
  const floor = installed && isAllowed(installed.version, request) ? installed.version : undefined;
  return allowed.filter(({ version }) => !floor || compareVersionTexts(version, floor) >= 0);
}

function isAllowed(version: string, { spec: { version: wanted } }: Request): boolean {
  return wanted ? within('version', () => isWanted(version, wanted)) : isRelease(version);
}

/** What is installed already is not checked again: a cluster upgrade must not stop its repair. */
async function firstFitting(pass: Pass, { installed }: Request, releases: Release[]): Promise<Release | undefined> {
  for (const release of releases) {
    if (installed && isSameVersion(release.version, installed.version)) return release;
    if (!(await unmetRequirement(pass, await requirementsOf(release)))) return release;
  }
  return undefined;
}

async function requirementsOf(release: Release) {
  return release.requirements ?? (await release.load()).metadata.system;
}

async function sourceOf(pass: Pass, request: Request, registry: Registry, releases: Release[], chosen: Release) {
  const addon = await chosen.load();
  if (!isSameVersion(addon.metadata.version, chosen.version)) {
    const listed = `registry ${registry.name} lists ${request.name} ${chosen.version}`;
    throw new InputError(`${listed}, but that package says it is ${addon.metadata.version}`);
  }
  const isPinned = !!request.spec.version && isExact(request.spec.version);
  let availableUpgrade: string | undefined;
  for (const { version, requirements } of isPinned ? [] : releases.slice(0, releases.indexOf(chosen))) {
    if (availableUpgrade || !isAllowed(version, request)) continue;
    if (!(await unmetRequirement(pass, requirements))) availableUpgrade = version;
  }
  const availableVersion = (releases.find(({ version }) => isRelease(version)) ?? releases[0])?.version;
  return { addon, registry: registry.name, availableVersion, availableUpgrade };
}

import { compareVersions, parseConstraint, parseVersion } from '../../../shared/data/versions.ts';

/** Whether the text names one version rather than a range. A version that is not semver can only be named whole. */
export function isExact(wanted: string): boolean {
  if (/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(wanted)) return true;
  return /^\w[\w.+-]*$/.test(wanted) && !/^v?[\dxX]+(\.[\dxX]+){0,2}(-[\w.-]+)?$/.test(wanted);
}

export function isSameVersion(left: string, right: string): boolean {
  return left.replace(/^v/, '') === right.replace(/^v/, '');
}

/** Whether `spec.version` allows a version. A range admits pre-releases only if it names one. */
export function isWanted(version: string, wanted: string): boolean {
  if (isExact(wanted) || isSameVersion(version, wanted)) return isSameVersion(version, wanted);
  const [allows, parsed] = [parseConstraint(wanted), parseVersion(version)];
  return !!parsed && allows(parsed);
}

/**
 * Whether what is present meets a range that an addon asks of it. As in KubeVela, a version that is not semver passes,
 * and a pre-release counts as its release unless the range starts exactly there.
 */
export function meets(version: string, range: string): boolean {
  const parsed = parseVersion(version);
  if (!parsed) return true;
  const allows = parseConstraint(range);
  if (allows(parsed)) return true;
  const { major, minor, patch } = parsed;
  return !/\w-/.test(range) && range !== `>=${major}.${minor}.${patch}` && allows({ ...parsed, prerelease: '' });
}

export function isRelease(version: string): boolean {
  return parseVersion(version)?.prerelease === '';
}

/** Orders versions, with those that are not semver lowest. */
export function compareVersionTexts(left: string, right: string): number {
  const [first, second] = [parseVersion(left), parseVersion(right)];
  return first && second ? compareVersions(first, second) : Number(!!first) - Number(!!second);
}

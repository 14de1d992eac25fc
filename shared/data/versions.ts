import { InputError } from './errors.ts';
import { compareText } from './json.ts';

// Versions and ranges as Helm, Sprig and KubeVela read them (Masterminds/semver 3.2). npm's `semver` differs on short
// versions, commas, `!=` and prereleases.

export interface Version {
  major: bigint;
  minor: bigint;
  patch: bigint;
  prerelease: string;
  metadata: string;
  original: string;
}

const MAX_VERSION_TEXT = 1024;

const LABELS = String.raw`[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`;
const VERSION = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-(${LABELS}))?(?:\+(${LABELS}))?$`);
const PATTERN = String.raw`v?[\dxX*]+(?:\.[\dxX*]+){0,2}(?:-${LABELS})?(?:\+${LABELS})?`;
const HYPHEN_RANGE = new RegExp(String.raw`(${PATTERN})\s+-\s+(${PATTERN})\s*`, 'g');
const TERM = new RegExp(String.raw`(!=|[<>]=?|=[<>]?|~>?|\^|)\s*(${PATTERN})(?:\s*,\s*(?=\S)|\s+|$)`, 'gy');

/** The version, or undefined if the text is not one. A leading `v` and a missing minor or patch are allowed. */
export function parseVersion(text: string): Version | undefined {
  const match = text.length <= MAX_VERSION_TEXT && VERSION.exec(text);
  if (!match) return undefined;
  const [, major = '0', minor = '0', patch = '0', prerelease = '', metadata = ''] = match;
  if ([major, minor, patch].some((part) => BigInt(part) >= 2n ** 64n)) return undefined;
  if (prerelease.split('.').some((label) => /^0\d+$/.test(label))) return undefined;
  return { major: BigInt(major), minor: BigInt(minor), patch: BigInt(patch), prerelease, metadata, original: text };
}

/** The full form, with all three numbers and no `v`. */
export function formatVersion({ major, minor, patch, prerelease, metadata }: Version): string {
  return `${major}.${minor}.${patch}${prerelease && `-${prerelease}`}${metadata && `+${metadata}`}`;
}

/** -1, 0 or 1. Metadata does not count. */
export function compareVersions(left: Version, right: Version): number {
  return compareNumbers(left, right, 3) || comparePrereleases(left.prerelease, right.prerelease);
}

/** A test for a range such as `>=1.2, <2 || 3.x`. Throws an InputError if the text is not a range. */
export function parseConstraint(text: string): (version: Version) => boolean {
  if (text.length > MAX_VERSION_TEXT) throw new InputError(`version range is over ${MAX_VERSION_TEXT} characters long`);
  const ranges = text.includes('-') ? text.replace(HYPHEN_RANGE, '>=$1, <=$2 ') : text;
  const alternatives = ranges.split('||').map((alternative) => {
    const matches = [...alternative.trim().matchAll(TERM)];
    const terms = matches.map(([, operator = '', pattern = '']) => parseTerm(operator, pattern));
    const isWhole = matches.length > 0 && matches.map(([found]) => found).join('') === alternative.trim();
    if (isWhole && terms.every((term) => term !== undefined)) return terms;
    throw new InputError(`invalid version range ${JSON.stringify(text)}: expected a form like ">=1.2, <2 || 3.x"`);
  });
  return (version) => alternatives.some((terms) => terms.every((term) => allows(term, version)));
}

interface Term {
  operator: string;
  bound: Version;
  /** How many numbers stand before the first one that is missing or a wildcard. */
  given: number;
}

function parseTerm(operator: string, pattern: string): Term | undefined {
  const [numbers = ''] = pattern.split(/[-+]/, 1);
  const parts = numbers.replace('v', '').split('.');
  const wildcard = parts.findIndex((part) => /^[xX*]$/.test(part));
  const given = wildcard < 0 ? parts.length : wildcard;
  const bound = parseVersion((parts.slice(0, given).join('.') || '0') + pattern.slice(numbers.length));
  return bound && { operator, bound, given };
}

function allows({ operator, bound, given }: Term, version: Version): boolean {
  const order = compareVersions(version, bound);
  if (operator === '!=' && given === 3) return order !== 0;
  if (version.prerelease && !bound.prerelease) return false;
  const agreeOn = (count: number) => compareNumbers(version, bound, count) === 0;
  const isZero = bound.major + bound.minor + bound.patch === 0n;
  const isNear = order >= 0 && ((isZero && given % 3 === 0) || agreeOn(Math.min(given, 2)));
  switch (operator) {
    case '<':
      return order < 0;
    case '>=':
    case '=>':
      return order >= 0;
    case '>':
      return (given % 3 === 0 ? order : compareNumbers(version, bound, given)) > 0;
    case '<=':
    case '=<':
      return (given === 3 ? order : compareNumbers(version, bound, given || 2)) <= 0;
    case '!=':
      if (given === 0) return order !== 0;
      return !agreeOn(given) || (given === 2 && version.prerelease !== bound.prerelease);
    case '^':
      if (bound.major > 0n || given === 1) return order >= 0 && agreeOn(1);
      return order >= 0 && agreeOn(bound.minor > 0n || given === 2 ? 2 : 3);
    case '~':
    case '~>':
      return isNear;
    default:
      return given === 3 ? order === 0 : isNear;
  }
}

const NUMBERS = ['major', 'minor', 'patch'] as const;

function compareNumbers(left: Version, right: Version, count: number): number {
  const differing = NUMBERS.slice(0, count).find((part) => left[part] !== right[part]);
  return differing ? Math.sign(Number(left[differing] - right[differing])) : 0;
}

function comparePrereleases(left: string, right: string): number {
  if (!left || !right) return Number(!left) - Number(!right);
  const [leftLabels, rightLabels] = [left.split('.'), right.split('.')];
  for (const [at, label] of leftLabels.entries()) {
    const other = rightLabels[at];
    if (other === undefined) return 1;
    if (label === other) continue;
    const [isNumber, isOtherNumber] = [/^\d+$/.test(label), /^\d+$/.test(other)];
    if (isNumber !== isOtherNumber) return isNumber ? -1 : 1;
    return Math.sign((isNumber && label.length - other.length) || compareText(label, other));
  }
  return Math.sign(leftLabels.length - rightLabels.length);
}

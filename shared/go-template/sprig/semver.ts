import { InputError } from '../../data/errors.ts';
import { own } from '../../data/json.ts';
import { compareVersions, formatVersion, parseConstraint, parseVersion, type Version } from '../../data/versions.ts';
import { wrongType } from '../arguments.ts';
import { builtin, type TemplateFunction, type TemplateFunctions } from '../functions.ts';
import { spend } from '../limits.ts';
import { Integer, int, Struct, type Value } from '../values.ts';

class VersionValue extends Struct {
  readonly type = '*semver.Version';
  readonly #version: Version;

  constructor(version: Version) {
    super();
    this.#version = version;
  }

  method(name: string): TemplateFunction | undefined {
    const { major, minor, patch, prerelease, metadata, original } = this.#version;
    const getter = (read: () => Value) => builtin([], read);
    const comparer = (judge: (order: number) => Value) =>
      builtin(['any'], (other) => {
        if (!(other instanceof VersionValue)) throw wrongType(this.type, other);
        return judge(compareVersions(this.#version, other.#version));
      });
    const next = (numbers: string) => getter(() => versionValue(`${original.startsWith('v') ? 'v' : ''}${numbers}`));
    const methods: Record<string, () => TemplateFunction> = {
      Major: () => getter(() => new Integer('uint64', major)),
      Minor: () => getter(() => new Integer('uint64', minor)),
      Patch: () => getter(() => new Integer('uint64', patch)),
      Prerelease: () => getter(() => prerelease),
      Metadata: () => getter(() => metadata),
      Original: () => getter(() => original),
      String: () => getter(() => this.toString()),
      Compare: () => comparer(int),
      LessThan: () => comparer((order) => order < 0),
      GreaterThan: () => comparer((order) => order > 0),
      Equal: () => comparer((order) => order === 0),
      IncMajor: () => next(`${major + 1n}.0.0`),
      IncMinor: () => next(`${major}.${minor + 1n}.0`),
      IncPatch: () => next(`${major}.${minor}.${prerelease ? patch : patch + 1n}`),
    };
    return own(methods, name)?.();
  }

  toString(): string {
    return formatVersion(this.#version);
  }

  toJSON(): string {
    return this.toString();
  }
}

function readVersion(text: string): Version {
  spend(20 + text.length);
  const version = parseVersion(text);
  if (!version) throw new InputError('invalid semantic version');
  return version;
}

function versionValue(text: string): Value {
  return new VersionValue(readVersion(text));
}

export const SEMVER_FUNCTIONS: TemplateFunctions = {
  semver: builtin(['string'], versionValue),
  semverCompare: builtin(['string', 'string'], (range, text) => {
    spend(range.length * (10 + range.length / 16));
    return parseConstraint(range)(readVersion(text));
  }),
};

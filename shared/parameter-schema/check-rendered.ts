import type { ConfigFile, FileSpec, Setting } from '../config-files/index.ts';
import type { Bindings } from './bindings.ts';
import type { Problem } from './check-change.ts';
import { admits, type DataTree, dataFor, plant, readings, unitOf } from './convert.ts';
import { allowedBy } from './describe.ts';
import type { Field } from './field.ts';

const LOWER_CASED = ['ini', 'properties', 'dotenv', 'json', 'toml', 'hcl'];
const MOST_REMEMBERED_CHARACTERS = 256 * 1024;

export class RenderChecker {
  readonly #bindings: Bindings;
  readonly #isEntangled: boolean;
  readonly #verdicts = new WeakMap<ConfigFile, Problem[]>();
  /** The files of a fleet differ in few settings, and only those need a look. */
  readonly #passed = new Set<string>();
  #remembered = 0;

  constructor(bindings: Bindings, isEntangled: boolean) {
    this.#bindings = bindings;
    this.#isEntangled = isEntangled;
  }

  check(file: ConfigFile): Problem[] {
    const known = this.#verdicts.get(file);
    if (known) return known;
    const { spec } = file;
    const place = JSON.stringify([spec.name, spec.format, spec.section]);
    const memoOf = ({ path, value, text }: Setting) => `${place}${path.join('\0')}\0${typeof value}\0${text}`;
    const settings = file.allSettings.filter((each) => isChecked(spec, each) && !this.#passed.has(memoOf(each)));
    const problems = settings.length === 0 ? [] : problemsIn(this.#bindings, spec, settings);
    if (problems.length === 0 && !this.#isEntangled) for (const setting of settings) this.#remember(memoOf(setting));
    this.#verdicts.set(file, problems);
    return problems;
  }

  #remember(memo: string): void {
    this.#remembered += memo.length;
    this.#passed.add(memo);
    if (this.#remembered <= MOST_REMEMBERED_CHARACTERS) return;
    this.#passed.clear();
    this.#remembered = 0;
  }
}

/**
 * A template's output fails only if it conflicts both as KubeBlocks reads it, with keys in lower case, and as it is
 * written. Messages hold no values, since those may come from Secrets.
 */
function problemsIn({ file: binding, top }: Bindings, spec: FileSpec, settings: readonly Setting[]): Problem[] {
  const lowerCases = LOWER_CASED.includes(spec.format);
  const asRead = (name: string) => (lowerCases ? name.toLowerCase() : name);
  const theirs = conflictsIn(binding, spec, settings, asRead);
  const ours = lowerCases && theirs.size > 0 ? conflictsIn(binding, spec, settings, (name) => name) : theirs;
  const problems = new Map([...ours].filter(([id]) => theirs.has(id)).map(([, problem]) => [problem.key, problem]));
  // KubeBlocks converts text by the declared type even where the definition is not bound to the file.
  for (const { key, value, outsideSection } of settings) {
    const field = typeof value === 'string' && !outsideSection ? top.children.get(asRead(key)) : undefined;
    const isConverted = field && !field.kinds.has('null') && !field.kinds.has('list') && !field.kinds.has('struct');
    if (isConverted && readings(field, value, spec).length === 0) {
      problems.set(key, problemWith(key, field, spec));
    }
  }
  return [...problems.values()];
}

/** KubeBlocks leaves out empty values, and expands references to nothing. */
function isChecked({ format }: FileSpec, { key, text, path }: Setting): boolean {
  if (text === '' || /^[!%]/.test(key)) return false;
  if (format === 'xml') return path.at(-1)?.[0] !== '-';
  return !(format === 'dotenv' && text.includes('$')) && !(format === 'properties' && text.includes('${'));
}

/** KubeBlocks divides a bare negative number by the unit's base, so a template's `-1` passes wherever 0 does. */
function passesOnceDivided(field: Field | undefined, value: unknown): boolean {
  const base = field?.unit?.base;
  if (!field || !base || typeof value !== 'string' || !/^-\d{1,19}$/.test(value)) return false;
  return admits(field, BigInt(value) / base);
}

function fieldAt(binding: Field, path: readonly string[]): Field | undefined {
  return path.reduce<Field | undefined>((field, name) => field?.child(name), binding);
}

/** By lower-cased path. */
function conflictsIn(
  binding: Field,
  spec: FileSpec,
  settings: readonly Setting[],
  spell: (name: string) => string,
): Map<string, Problem> {
  const tree: DataTree = new Map();
  for (const setting of settings) {
    const path = setting.path.map(spell);
    const field = fieldAt(binding, path);
    const lastOnly = Array.isArray(setting.value) && /^(?:ini|prop|redis)/.test(spec.format);
    const value = lastOnly && Array.isArray(setting.value) ? (setting.value.at(-1) ?? '') : setting.value;
    if (!passesOnceDivided(field, value)) plant(tree, path, dataFor(field, value, spec));
  }
  return new Map(
    binding.value.conflictsWith(tree).map((error) => {
      const path = error.path.slice(binding.value.path.length).map(String);
      const isInSection =
        spec.format === 'ini' && path.length > 1 && path[0]?.toLowerCase() === spec.section?.toLowerCase();
      const key = path.slice(isInSection ? 1 : 0).join('.');
      return [path.join('.').toLowerCase(), problemWith(key, fieldAt(binding, path), spec)];
    }),
  );
}

function problemWith(key: string, field: Field | undefined, spec: FileSpec): Problem {
  if (!field) return { key, message: 'the schema does not allow this setting' };
  return { key, message: `the rendered value is not allowed; it must be ${allowedBy(field, unitOf(field, spec))}` };
}

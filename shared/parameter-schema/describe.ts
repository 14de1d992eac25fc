import type { CueValue, Kind } from '../cue/index.ts';
import type { Json } from '../data/json.ts';
import type { Field } from './field.ts';
import type { Unit } from './units.ts';

export interface ParameterInfo {
  /** As the schema spells it, with `*` for any name. */
  key: string;
  /** Such as `integer`, `string`, `array`, `any` or `integer | string`. */
  type: string;
  description?: string;
  default?: Json;
  /** The range or the choices, for people. */
  allowed: string;
}

const TYPE_NAMES: Record<Kind, string> = {
  null: 'null',
  bool: 'boolean',
  int: 'integer',
  float: 'number',
  string: 'string',
  bytes: 'string',
  list: 'array',
  struct: 'object',
};
const NOUNS: Record<string, string> = {
  boolean: 'true or false',
  integer: 'an integer',
  number: 'a number',
  string: 'text',
  array: 'a list',
  object: 'a group of settings',
};
const BOUNDS: Record<string, string> = {
  '>=': 'at least',
  '>': 'above',
  '<=': 'at most',
  '<': 'below',
  '!=': 'other than',
  '=~': 'matching',
  '!~': 'not matching',
};
const LITERAL = /^(?:"(?:[^"\\]|\\.)*"|-?\d[\d.]*(?:e[-+]?\d+)?|true|false|null)$/i;
const MOST_CHOICES = 24;
const MOST_PARAMETERS = 50_000;
const DEEPEST_PARAMETER = 16;

function typeOf(kinds: Iterable<Kind>): string {
  const names = new Set([...kinds].map((kind) => TYPE_NAMES[kind]));
  if (names.has('number')) names.delete('integer');
  return [...names].join(' | ');
}

/** What a constraint asks besides a type. */
function limitsOf(value: CueValue): string[] {
  const conjuncts = value.describe().match(/(?:"(?:[^"\\]|\\.)*"|[^"&])+/g) ?? [];
  return conjuncts.map((each) => each.trim()).filter((each) => !/^(?:int|float|number|string|bool)$/.test(each));
}

function rangeOf(value: CueValue): string {
  const type = typeOf(value.kinds());
  if (type === 'object') return NOUNS.object ?? type;
  if (type === 'array') return `a list, ${value.describe()}`;
  const limits = limitsOf(value)
    .map((conjunct) => conjunct.replace(/^([<>]=?|!=|[=!]~)\s*/, (_, operator: string) => `${BOUNDS[operator]} `))
    .join(' and ')
    .replace(/^at least (\S+) and at most (\S+)$/, 'from $1 to $2')
    .replace(/^at /, 'of at ');
  return `${NOUNS[type] ?? type} ${limits}`.trim();
}

/** A default that plainly lies inside a range says nothing new. */
function covers(range: CueValue, literal: CueValue): boolean {
  const type = typeOf(range.kinds());
  if (type !== typeOf([...range.kinds(), ...literal.kinds()])) return false;
  const number = Number(literal.describe());
  return limitsOf(range).every((limit) => {
    const [, operator, bound] = /^([<>]=?)\s*(\S+)$/.exec(limit) ?? [];
    if (operator === undefined) return false;
    return Number(bound) === number ? operator.endsWith('=') : Number(bound) < number === operator.startsWith('>');
  });
}

export function allowedBy(field: Field, unit: Unit | undefined): string {
  if (field.admitsAnything) return 'any value';
  const alternatives = field.value.alternatives();
  const open = alternatives.filter((alternative) => !LITERAL.test(alternative.describe()));
  const literals = alternatives.filter((each) => !open.includes(each));
  const choices = [
    ...new Set(literals.filter((each) => !open.some((range) => covers(range, each))).map((each) => each.describe())),
  ];
  const more = choices.length > MOST_CHOICES ? ` and ${choices.length - MOST_CHOICES} more` : '';
  const listed = choices.length > 1 ? [`one of ${choices.slice(0, MOST_CHOICES).join(', ')}${more}`] : choices;
  const allowed = [...new Set(open.map(rangeOf)), ...listed].join(', or ');
  return unit ? `${allowed} (${unit.hint})` : allowed;
}

/** `allowed` is worked out when it is read, since most lookups only ask whether a key exists. */
export function infoOf(key: string, field: Field, unit = field.unit): ParameterInfo {
  const description = field.value.doc().trim();
  const fallback = field.value.defaultValue();
  return {
    key,
    type: field.admitsAnything ? 'any' : typeOf(field.kinds),
    ...(description && { description }),
    ...(fallback !== undefined && { default: fallback }),
    get allowed() {
      return allowedBy(field, unit);
    },
  };
}

/** The limits cut short a definition that contains itself. */
export function listParameters(top: Field): ParameterInfo[] {
  const parameters: ParameterInfo[] = [];
  let visited = 0;
  const visit = (group: Field, path: readonly string[]): void => {
    for (const [name, field] of [...group.children, ...group.patterns.map(({ field }) => ['*', field] as const)]) {
      if (++visited > MOST_PARAMETERS) return;
      if (field.kinds.size > 1 || !field.kinds.has('struct')) parameters.push(infoOf([...path, name].join('.'), field));
      if (path.length < DEEPEST_PARAMETER) visit(field, [...path, name]);
    }
  };
  visit(top, []);
  return parameters;
}

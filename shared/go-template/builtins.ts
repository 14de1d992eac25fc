import { InputError } from '../data/errors.ts';
import { wrongType } from './arguments.ts';
import { editBytes, hex, strayByte, toBytes } from './bytes.ts';
import { equals, isLess } from './compare.ts';
import { sprint, sprintf, textOf } from './format.ts';
import { builtin, type TemplateFunction, type TemplateFunctions } from './functions.ts';
import { joinText } from './limits.ts';
import { isPrintable, percentEncode } from './quoting.ts';
import { Dict, Integer, int, integerOf, isTrue, STRING_MAP, typeOf, type Value } from './values.ts';

/** Reached only if no operand ended the evaluation early. */
const lastOperand = () =>
  builtin(['any', '...any'], (first, rest) => (rest.length > 0 ? (rest.at(-1) ?? null) : first));
const and = lastOperand();
const or = lastOperand();

/** The functions that stop at, and give, their first operand of this truth. */
export const SHORT_CIRCUITS = new Map<TemplateFunction, boolean>([
  [and, false],
  [or, true],
]);

const HTML_ESCAPES: Record<string, string> = {
  '\0': '\ufffd',
  '"': '&#34;',
  "'": '&#39;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
};

export const BUILTINS: TemplateFunctions = {
  and,
  or,
  not: builtin(['any'], (value) => !isTrue(value)),
  eq: builtin(
    ['any', 'any', '...any'],
    (left, right, more) => equals(left, right) || more.some((other) => equals(left, other)),
  ),
  ne: builtin(['any', 'any'], (left, right) => !equals(left, right)),
  lt: builtin(['any', 'any'], isLess),
  le: builtin(['any', 'any'], (left, right) => isLess(left, right) || equals(left, right)),
  gt: builtin(['any', 'any'], (left, right) => !isLess(left, right) && !equals(left, right)),
  ge: builtin(['any', 'any'], (left, right) => !isLess(left, right)),
  len: builtin(['any'], (value) => int(lengthOf(value))),
  index: builtin(['any', '...any'], (value, keys) => {
    if (value === null) throw new InputError('index of untyped nil');
    return keys.reduce(itemAt, value);
  }),
  call: builtin(['any', '...any'], (value) => {
    throw new InputError(`non-function of type ${typeOf(value)}`);
  }),
  print: builtin(['...any'], sprint),
  println: builtin(['...any'], (values) => `${joinText(values.map(textOf), ' ')}\n`),
  printf: builtin(['string', '...any'], sprintf),
  html: escaper((text) => text.replace(/["'&<>\0]/g, (found) => HTML_ESCAPES[found] ?? found)),
  js: escaper((text) => text.replace(/[^ -\x7f]|[\\'"<>&=]/gu, escapeForScript)),
  urlquery: escaper((text) => percentEncode(text, /[^\w.~ -]+/g).replaceAll(' ', '+')),
};

function escaper(encode: (text: string) => string): TemplateFunction {
  return builtin(['...any'], (values) => encode(sprint(values.map((value) => value ?? '<no value>'))));
}

function escapeForScript(character: string): string {
  if ('\\\'"'.includes(character)) return `\\${character}`;
  const code = character.codePointAt(0) ?? 0;
  if (code >= 0x80 && (isPrintable(character) || strayByte(character) !== undefined)) return character;
  return `\\u${hex(code, 4).toUpperCase()}`;
}

function lengthOf(value: Value): number {
  if (typeof value === 'string') return toBytes(value).length;
  if (Array.isArray(value)) return value.length;
  if (value instanceof Dict) return value.size;
  throw new InputError(`len of type ${typeOf(value)}`);
}

function itemAt(collection: Value, key: Value): Value {
  if (collection instanceof Dict) {
    if (typeof key !== 'string') throw wrongType('string', key);
    return collection.get(key) ?? (collection.type === STRING_MAP ? '' : null);
  }
  if (Array.isArray(collection)) return collection[checkedIndex(key, collection.length - 1)] ?? null;
  if (typeof collection !== 'string') throw new InputError(`can't index item of type ${typeOf(collection)}`);
  const bytes = toBytes(collection);
  return new Integer('uint8', BigInt(bytes.readUInt8(checkedIndex(key, bytes.length - 1))));
}

function checkedIndex(key: Value, last: number): number {
  const index = integerOf(key);
  if (index === undefined) throw new InputError(`cannot index slice/array with type ${typeOf(key)}`);
  if (index < 0n || index > last) throw new InputError(`index out of range: ${index}`);
  return Number(index);
}

/** Go's own `slice`, for the strings that Sprig's function of the same name does not take. */
export function sliceString(text: string, bounds: readonly Value[]): string {
  if (bounds.length > 2) throw new InputError('cannot 3-index slice a string');
  return editBytes(text, (bytes) => {
    const [start = 0, end = bytes.length] = bounds.map((bound) => checkedIndex(bound, bytes.length));
    if (start > end) throw new InputError(`invalid slice index: ${start} > ${end}`);
    return bytes.slice(start, end);
  });
}

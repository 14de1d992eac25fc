import type { Args } from '../../functions/addon/args.ts';
import { ADDON_LIMITS } from '../../functions/addon/limits.ts';
import { InputError, within } from '../../shared/data/errors.ts';
import { isRecord, own } from '../../shared/data/json.ts';

/** Helm's limit. */
const HIGHEST_INDEX = 65_536;

type Step = string | number;

/** The args with one `--set` applied, in Helm's grammar: `a.b=1,list[0].c=x,names={x,y},escaped\.dot=a\,b`. */
export function applySet(args: Args, expression: string): Args {
  const reader = new Reader(expression);
  let result = args;
  while (!reader.isDone) {
    const path = within('--set', () => readPath(reader));
    const value = within(`--set ${path.join('.')}`, () => readValue(reader));
    result = assign(result, path, value) as Args;
  }
  return result;
}

class Reader {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  get isDone(): boolean {
    return this.#at >= this.#text.length;
  }

  take(character: string): boolean {
    const isNext = this.#text[this.#at] === character;
    if (isNext) this.#at++;
    return isNext;
  }

  /** The text before the first unescaped stop, and that stop unless the text ended first. */
  until(stops: string): [text: string, stop: string | undefined] {
    let text = '';
    while (!this.isDone) {
      const character = this.#text.charAt(this.#at++);
      if (stops.includes(character)) return [text, character];
      text += character === '\\' ? this.#text.charAt(this.#at++) : character;
    }
    return [text, undefined];
  }
}

function readPath(reader: Reader): Step[] {
  const path: Step[] = [];
  while (path.length < ADDON_LIMITS.argsDepth) {
    const [name, stop] = reader.until('=[,.');
    if (!name) throw new InputError('a key is empty; expected key=value');
    path.push(name);
    let next = stop;
    while (next === '[') {
      path.push(readIndex(reader, name));
      next = ['[', '.', '='].find((character) => reader.take(character));
    }
    if (next === '=') return path;
    if (next !== '.') throw new InputError(`key ${JSON.stringify(name)} has no value; write a comma in a value as \\,`);
  }
  throw new InputError(`a key nests past ${ADDON_LIMITS.argsDepth} levels`);
}

function readIndex(reader: Reader, name: string): number {
  const [digits, stop] = reader.until(']');
  if (stop && /^\d+$/.test(digits) && Number(digits) <= HIGHEST_INDEX) return Number(digits);
  throw new InputError(`${name}[${digits}]: allowed: an index from 0 to ${HIGHEST_INDEX}`);
}

function readValue(reader: Reader): unknown {
  if (!reader.take('{')) return typed(reader.until(',')[0]);
  const items: unknown[] = [];
  for (let stop: string | undefined = ','; stop !== '}'; ) {
    let text: string;
    [text, stop] = reader.until(',}');
    if (!stop) throw new InputError('the list has no closing }');
    items.push(typed(text));
  }
  reader.take(',');
  return items;
}

/** Only whole numbers with no leading zero, booleans and null are anything but text. */
function typed(text: string): unknown {
  const word = text.toLowerCase();
  if (word === 'true' || word === 'false') return word === 'true';
  if (word === 'null') return null;
  if (!/^(0|[1-9]\d*|[+-]\d+)$/.test(text) || BigInt.asIntN(64, BigInt(text)) !== BigInt(text)) return text;
  if (Number.isSafeInteger(Number(text))) return Number(BigInt(text));
  throw new InputError('the number is too large to be kept exactly; give it as text, with --values');
}

function assign(target: unknown, [step, ...rest]: Step[], value: unknown): unknown {
  if (step === undefined) return value;
  if (typeof step === 'string') {
    const fields = isRecord(target) ? target : {};
    return { ...fields, [step]: assign(own(fields, step), rest, value) };
  }
  const given: unknown[] = Array.isArray(target) ? target : [];
  const items: unknown[] = Array.from({ length: Math.max(given.length, step + 1) }, (_, at) => given[at] ?? null);
  return items.with(step, assign(items[step], rest, value));
}

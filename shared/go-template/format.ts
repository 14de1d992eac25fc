import { joinText, spend, spendText } from './limits.ts';
import { Integer, integerOf, typeOf, type Value } from './values.ts';
import { type Directive, formatValue } from './verbs.ts';

const PLAIN: Directive = { verb: 'v' };
/** Go's own limit on a width or precision. */
const MAX_WIDTH = 1_000_000;
const STEPS_PER_DIRECTIVE = 8;

/** A value as `%v` prints it. */
export function textOf(value: Value): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'bigint') return String(value);
  return value instanceof Integer ? String(value.value) : formatValue(value, PLAIN);
}

/** Go's `fmt.Sprint`: a space stands between two values if neither is a string. */
export function sprint(values: readonly Value[]): string {
  const isSpaced = (at: number) => at > 0 && typeof values[at] !== 'string' && typeof values[at - 1] !== 'string';
  return joinText(values.map((value, at) => (isSpaced(at) ? ' ' : '') + textOf(value)));
}

/** Go's `fmt.Sprintf`. As in Go, a mistake shows in the result, such as `%!d(string=x)`, and throws nothing. */
export function sprintf(format: string, values: readonly Value[]): string {
  return new Printer(format, values).print();
}

class Printer {
  readonly #format: string;
  readonly #values: readonly Value[];
  #output = '';
  #at = 0;
  #nextValue = 0;
  #isReordered = false;
  #hasBadIndex = false;

  constructor(format: string, values: readonly Value[]) {
    this.#format = format;
    this.#values = values;
  }

  print(): string {
    for (let percent = this.#format.indexOf('%'); percent >= 0; percent = this.#format.indexOf('%', this.#at)) {
      this.#output += this.#format.slice(this.#at, percent);
      this.#at = percent + 1;
      const text = this.#printDirective(this.#readDirective());
      spend(STEPS_PER_DIRECTIVE);
      spendText(text.length);
      this.#output += text;
    }
    this.#output += this.#format.slice(this.#at);
    const unused = this.#isReordered ? [] : this.#values.slice(this.#nextValue);
    if (unused.length === 0) return this.#output;
    const shown = unused.map((value) => (value === null ? '<nil>' : `${typeOf(value)}=${textOf(value)}`));
    return `${this.#output}%!(EXTRA ${joinText(shown, ', ')})`;
  }

  #printDirective(directive: Directive): string {
    const { verb } = directive;
    if (verb === '') return '%!(NOVERB)';
    if (verb === '%') return '%';
    if (this.#hasBadIndex) return `%!${verb}(BADINDEX)`;
    const value = this.#values[this.#nextValue];
    if (value === undefined) return `%!${verb}(MISSING)`;
    this.#nextValue++;
    if (verb !== 'v' && verb !== 'w') return formatValue(value, directive);
    return formatValue(value, { ...directive, goSyntax: directive.sharp, sharp: false, plus: false });
  }

  #readDirective(): Directive {
    const flags = this.#take(/[-+# 0]*/y);
    const [minus, plus, sharp, space, zero] = [...'-+# 0'].map((flag) => flags.includes(flag));
    const directive: Directive = { verb: '', minus, plus, sharp, space, zero };
    this.#hasBadIndex = false;
    let followsIndex = this.#readIndex();
    if (this.#take(/\*/y)) {
      const width = this.#numberFromValues();
      if (width === undefined) this.#output += '%!(BADWIDTH)';
      else Object.assign(directive, { width: Math.abs(width), minus: minus || width < 0 });
      followsIndex = false;
    } else {
      directive.width = this.#readNumber();
      if (followsIndex && directive.width !== undefined) this.#hasBadIndex = true;
    }
    if (this.#take(/\.(?!$)/y)) {
      if (followsIndex) this.#hasBadIndex = true;
      followsIndex = this.#readPrecision(directive);
    }
    if (!followsIndex) this.#readIndex();
    directive.verb = this.#take(/./suy);
    return directive;
  }

  /** Returns whether an index was the last thing read. */
  #readPrecision(directive: Directive): boolean {
    const followsIndex = this.#readIndex();
    if (!this.#take(/\*/y)) {
      directive.precision = this.#readNumber() ?? 0;
      return followsIndex;
    }
    const precision = this.#numberFromValues() ?? -1;
    if (precision < 0) this.#output += '%!(BADPREC)';
    else directive.precision = precision;
    return false;
  }

  /** Reads `[n]`, which chooses the next value. */
  #readIndex(): boolean {
    if (this.#format[this.#at] !== '[') return false;
    this.#isReordered = true;
    const bracketed = this.#take(/\[(?=..)[^\]]*\]|\[/sy);
    if (bracketed === '[') spendText(this.#format.length - this.#at);
    const index = /^\[\d{1,7}\]$/.test(bracketed) ? Number(bracketed.slice(1, -1)) : undefined;
    if (index !== undefined && index >= 1 && index <= this.#values.length) this.#nextValue = index - 1;
    else this.#hasBadIndex = true;
    return index !== undefined;
  }

  #readNumber(): number | undefined {
    const digits = this.#take(/\d*/y);
    if (Number(digits.slice(0, -1)) <= MAX_WIDTH) return digits ? Number(digits) : undefined;
    this.#at = this.#format.length;
    return undefined;
  }

  #numberFromValues(): number | undefined {
    if (this.#nextValue >= this.#values.length) return undefined;
    const number = Number(integerOf(this.#values[this.#nextValue++]));
    return Math.abs(number) <= MAX_WIDTH ? number : undefined;
  }

  #take(pattern: RegExp): string {
    pattern.lastIndex = this.#at;
    const [found = ''] = pattern.exec(this.#format) ?? [];
    this.#at += found.length;
    return found;
  }
}

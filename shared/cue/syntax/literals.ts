import { Decimal, parseInteger } from '../decimal.ts';
import type { Lexer } from './lexer.ts';
import type { Expression } from './tree.ts';

const MULTIPLIER = /([KMGTP])(i?)$/;
const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '/': '/',
  '\\': '\\',
  '\n': '',
};
const CODE_ESCAPE = /u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\da-fA-F]{2}|[0-3][0-7]{2}/y;

/** The value of the number token. */
export function readNumber(lexer: Lexer): bigint | Decimal {
  const { spelling } = lexer;
  if (/__|_$|\._/.test(spelling) || /^0[\d_]+$/.test(spelling)) lexer.fail('malformed number');
  const text = spelling.replaceAll('_', '');
  if (/^(\d+$|0[xXob])/.test(text)) return parseInteger(text);
  const multiplier = MULTIPLIER.exec(text);
  const number = Decimal.parse(text.slice(0, multiplier?.index)) ?? lexer.fail('malformed number');
  if (!multiplier) return number;
  const factor = (multiplier[2] ? 1024n : 1000n) ** BigInt('KMGTP'.indexOf(multiplier[1] ?? '') + 1);
  const product = new Decimal(number.coefficient * factor, number.exponent);
  return product.isWhole() ? product.toInteger('down') : lexer.fail('a number with a multiplier must come out whole');
}

interface Quoting {
  closing: string;
  escapeMark: string;
  isBytes: boolean;
  isMultiline: boolean;
}

/** Reads the string that the quote token opens, and leaves the lexer's `end` behind it. */
export function readString(lexer: Lexer, parseInterpolated: () => Expression): Expression {
  const { source, start, text } = lexer;
  const opening = lexer.spelling;
  if (opening === '"') {
    const end = plainStringEnd(text, lexer.end);
    if (end > 0) {
      lexer.end = end + 1;
      return { type: 'literal', source, start, end: end + 1, value: text.slice(start + 1, end) };
    }
  }
  const hashes = opening.slice(0, opening.lastIndexOf('#') + 1);
  const quote = opening.slice(hashes.length);
  const quoting = {
    closing: quote + hashes,
    escapeMark: `\\${hashes}`,
    isBytes: quote[0] === "'",
    isMultiline: quote.length > 1,
  };
  const fragments: string[] = [];
  const expressions: Expression[] = [];
  while (readFragment(lexer, quoting, fragments, start)) {
    lexer.token = '(';
    lexer.next();
    expressions.push(parseInterpolated());
    if (lexer.token !== ')') lexer.fail("expected ')' to end the interpolation");
  }
  lexer.token = 'quote';
  const fail = (reason: string) => lexer.fail(reason, start);
  const { end } = lexer;
  const texts = (quoting.isMultiline ? unindent(fragments) : fragments)?.map((raw) => unescaped(raw, quoting, fail));
  if (!texts) {
    const flaw = 'the closing quotes of a multi-line string must start a line, indented no more than any other line';
    return { type: 'bottom', source, start, end, flaw };
  }
  const { isBytes } = quoting;
  if (expressions.length > 0) return { type: 'interpolation', source, start, end, isBytes, texts, expressions };
  const only = texts.join('');
  return { type: 'literal', source, start, end, value: isBytes ? Buffer.from(only, 'latin1') : only };
}

function plainStringEnd(text: string, from: number): number {
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 34) return at;
    if (code === 92 || code === 10) break;
  }
  return -1;
}

/** Takes raw text up to the next interpolation, and says whether there is one. */
function readFragment(
  lexer: Lexer,
  { closing, escapeMark, isMultiline }: Quoting,
  fragments: string[],
  start: number,
): boolean {
  const { text, end: from } = lexer;
  const quote = closing.charCodeAt(0);

  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === quote && text.startsWith(closing, at)) {
      fragments.push(text.slice(from, at));
      lexer.end = at + closing.length;
      return false;
    }
    if (code === 10 && !isMultiline) break;

    if (code !== 92 || !text.startsWith(escapeMark, at)) continue;
    const escaped = text[at + escapeMark.length];
    if (escaped === '(') {
      fragments.push(text.slice(from, at));
      lexer.end = at + escapeMark.length + 1;
      return true;
    }
    if (escaped !== '\n') at += escapeMark.length;
  }
  return lexer.fail('string is not closed', start);
}

/** Takes the indentation of the closing quotes off every line, and drops the first and last line ends. */
function unindent(fragments: string[]): string[] | undefined {
  const indent = /\n([ \t]*)$/.exec(fragments.at(-1) ?? '')?.[1];
  if (indent === undefined) return undefined;
  const stripped: string[] = [];
  for (const fragment of fragments) {
    const [first, ...lines] = fragment.split('\n');
    if (!lines.every((line, at) => line.startsWith(indent) || (line === '' && at < lines.length - 1))) return undefined;
    stripped.push([first, ...lines.map((line) => line.slice(indent.length))].join('\n'));
  }
  return stripped.map((text, at) => text.slice(at === 0 ? 1 : 0, at === stripped.length - 1 ? -1 : undefined));
}

function unescaped(raw: string, { escapeMark, closing, isBytes }: Quoting, fail: (reason: string) => never): string {
  const encode = (text: string) => (isBytes ? Buffer.from(text).toString('latin1') : text);
  let result = '';
  let from = 0;
  for (let at = raw.indexOf(escapeMark); at >= 0; at = raw.indexOf(escapeMark, from)) {
    result += encode(raw.slice(from, at));
    from = at + escapeMark.length;
    const letter = raw[from] ?? '\n';
    const simple = letter === closing[0] ? letter : ESCAPES[letter];
    if (simple !== undefined) {
      result += simple;
      from++;
      continue;
    }
    CODE_ESCAPE.lastIndex = from;
    const [code] = CODE_ESCAPE.exec(raw) ?? fail(`unknown escape ${escapeMark}${letter} in a string`);
    from += code.length;
    const isUnicode = letter === 'u' || letter === 'U';
    const value = isUnicode || letter === 'x' ? Number.parseInt(code.slice(1), 16) : Number.parseInt(code, 8);
    if (isUnicode ? value > 0x10ffff : !isBytes) fail(`escape ${escapeMark}${code} is not allowed in this string`);
    result += isUnicode ? encode(String.fromCodePoint(value)) : String.fromCharCode(value);
  }
  result += encode(raw.slice(from));
  return /\p{Cs}/u.test(result) ? fail('a string holds half of a surrogate pair') : result;
}

import { InputError } from '../../data/errors.ts';
import { checkKeyLength, ParseError } from '../limits.ts';
import {
  beforeComment,
  type Dialect,
  eachLine,
  type Line,
  lineOf,
  type Scan,
  type Spelling,
  unwrapped,
  wrappingQuote,
} from './dialect.ts';

const ACCUMULATING =
  /^(?:plugin_load_add|(?:replicate|binlog)_(?:wild_)?(?:do|ignore|rewrite)_(?:db|table)|performance_schema_instrument|ignore_db_dir|(?:zend_)?extension)$|\[\]$/;
const MYSQL_ESCAPES: Record<string, string> = { b: '\b', t: '\t', n: '\n', r: '\r', s: ' ' };
const MYSQL_QUOTED = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')$/;
/** KubeBlocks' printer wraps values that hold `#` or `;` in back-quotes. */
const BACK_QUOTED = /^`([^`]*[#;][^`]*)`(?=$|\s+[#;])/;

interface IniRules {
  /** Finds the end of a name: a separator, or the comment behind a bare name. */
  nameEnd: RegExp;
  /** Reads the value at the start of the rest of a line. */
  read(rest: string): Spelling;
}

function scanIni(text: string, rules: IniRules): Scan {
  const lines: Line[] = [];
  const headers: { name: string; start: number }[] = [];
  let section = '';
  eachLine(text, (content, start, number) => {
    const body = content.trimStart();
    if (body[0] === '#' || body[0] === ';') return;
    if (body[0] === '[') {
      const close = body.indexOf(']');
      if (close < 0) throw new ParseError(number, 'the section header has no closing "]"');
      section = body.slice(1, close).trim();
      checkKeyLength(section);
      headers.push({ name: section, start });
      return;
    }
    const line = readLine(content.slice(0, -body.length), body, start, number, rules);
    line.section = section;
    lines.push(line);
  });
  return { lines, headers };
}

function readLine(lead: string, body: string, start: number, number: number, rules: IniRules): Line {
  const directive = /^([!%]\w+)(\s+)(.*)/s.exec(body);
  if (directive) {
    const [, name = '', separator = '', raw = ''] = directive;
    return { ...lineOf(start, number, { lead, name, separator, raw }, raw), directive: true };
  }
  const name = beforeComment(body, rules.nameEnd);
  if (name === '') throw new ParseError(number, 'a value has no name');
  const separator = /^\s*[=:]\s*/.exec(body.slice(name.length))?.[0] ?? '';
  const rest = body.slice(name.length + separator.length);
  const { raw, value } = separator ? readValue(rest, separator, rules) : { raw: '', value: '' };
  return lineOf(start, number, { lead, name, separator, raw }, value);
}

function readValue(rest: string, separator: string, rules: IniRules): Spelling {
  const backQuoted = rest[0] === '`' ? BACK_QUOTED.exec(rest) : null;
  if (backQuoted) return { raw: backQuoted[0], value: unwrapped(backQuoted[1] ?? '') };
  if ((rest[0] === '#' || rest[0] === ';') && /\s$/.test(separator)) return { raw: '', value: '' };
  return rules.read(rest);
}

function readPlain(rest: string): Spelling {
  const raw = /^(?:"[^"]*"|'[^']*')(?=$|\s+[#;])/.exec(rest)?.[0] ?? beforeComment(rest, /\s[#;]/);
  return { raw, value: unwrapped(raw) };
}

function mysqlCanonical(name: string): string {
  const plain = name.toLowerCase().replaceAll('-', '_');
  return plain.startsWith('loose_') ? plain.slice('loose_'.length) : plain;
}

/** MySQL ends a value at any `#` outside quotes. */
function readMysql(rest: string): Spelling {
  if (!/["'#;\\]/.test(rest)) return { raw: rest, value: rest };
  let quote = '';
  let end = 0;
  for (; end < rest.length; end++) {
    const character = rest[end];
    if (quote && character === '\\') end++;
    else if (character === quote) quote = '';
    else if (quote) continue;
    else if (character === '"' || character === "'") quote = character;
    else if (character === '#' || (character === ';' && /\s/.test(rest[end - 1] ?? ''))) break;
  }
  const raw = rest.slice(0, end).trimEnd();
  const inner = /^(["']).*\1$/s.test(raw) ? raw.slice(1, -1) : raw;
  return { raw, value: inner.replace(/\\([btnrs\\"'])/g, (_, letter: string) => MYSQL_ESCAPES[letter] ?? letter) };
}

export const plainIni: Dialect = {
  separator: '=',
  reprintChangesCase: true,
  scan: (text) => scanIni(text, { nameEnd: /[=:]|\s[#;]/, read: readPlain }),
  canonical: (name) => name,
  accumulates: (name) => ACCUMULATING.test(mysqlCanonical(name)),
  spell(value, { old }) {
    if (wrappingQuote(value)) return { raw: value, value: unwrapped(value) };
    const oldQuote = wrappingQuote(old?.raw ?? '');
    const quote = [oldQuote, '"', "'"].find((candidate) => candidate && !value.includes(candidate));
    const needsQuotes = /^[\s#;`"']|\s[#;]|[\s\\]$/.test(value);
    if (quote && (needsQuotes || oldQuote)) return { raw: quote + value + quote, value };
    if (needsQuotes) throw new InputError('the value needs quotes, but holds both kinds, and ini has no escapes');
    return { raw: value, value };
  },
};

export const mysqlIni: Dialect = {
  ...plainIni,
  scan: (text) => scanIni(text, { nameEnd: /[=#]|\s;/, read: readMysql }),
  canonical: mysqlCanonical,
  spell(value, { old }) {
    if (MYSQL_QUOTED.test(value)) return readMysql(value);
    const oldQuote = MYSQL_QUOTED.test(old?.raw ?? '') ? old?.raw[0] : undefined;
    const quote = oldQuote ?? (/^[\s;`]|[#"']|\s;|[\s\\]$/.test(value) ? '"' : '');
    const escaped = value.replaceAll('\\', '\\\\');
    return { raw: quote ? quote + escaped.replaceAll(quote, `\\${quote}`) + quote : escaped, value };
  },
};

/** PgBouncer takes the whole rest of the line: it has neither quotes nor trailing comments. */
export const pgbouncerIni: Dialect = {
  ...plainIni,
  separator: ' = ',
  scan: (text) => scanIni(text, { nameEnd: /=/, read: (rest) => ({ raw: rest, value: rest }) }),
  spell: (value) => ({ raw: value, value }),
};

import { InputError } from '../../data/errors.ts';
import { insertion, type Source, type Splice } from '../source.ts';
import { doubleQuoted, isTable } from '../values.ts';
import { type InlineStyle, inlineValue } from './braces.ts';
import { type HclNode, HclReader } from './hcl-parse.ts';
import { type Additions, indented, type Leaf, leavesOf, type Syntax } from './syntax.ts';

/** An escaped dollar keeps `${` from opening an interpolation, which would swallow the closing quote. */
function quoted(text: string): string {
  return doubleQuoted(text).replace(/\$(?=\{(?![\w. -]*\}))/g, '\\u0024');
}

const STYLE: InlineStyle = {
  name: (name) => (/^[A-Za-z_][\w-]*$/.test(name) && name !== 'true' && name !== 'false' ? name : quoted(name)),
  separator: ' = ',
  padding: ' ',
  scalar(value) {
    if (value === null) throw new InputError('HCL has no null');
    return typeof value === 'string' ? quoted(value) : String(value);
  },
};

function itemLines(head: string, addition: Leaf | Additions, step: string): string[] {
  if (addition instanceof Map) return [`${head} {`, ...indented(bodyLines(addition, step), step), '}'];
  const { value } = addition;
  const blocks = Array.isArray(value) ? value.filter(isTable) : [];
  if (blocks.length < 2 || !Array.isArray(value) || blocks.length < value.length) {
    return [head + STYLE.separator + inlineValue(addition, STYLE)];
  }
  return blocks.flatMap((block) => itemLines(head, leavesOf(block), step));
}

function bodyLines(additions: Additions, step: string): string[] {
  return [...additions].flatMap(([name, addition]) => itemLines(STYLE.name(name), addition, step));
}

function insert(source: Source, { body, last, heading, spans }: HclNode, additions: Additions): Splice[] {
  if (heading !== undefined && last) {
    const lines = [...additions].flatMap(([label, addition]) => {
      if (!(addition instanceof Map) && !Array.isArray(addition.value)) {
        throw new InputError(`the blocks named ${heading} have labels, so the key needs one too`);
      }
      return itemLines(`${heading} ${quoted(label)}`, addition, '  ');
    });
    const comment = source.match(/[ \t]*(?:#|\/\/)[^\r\n]*/y, last.end) ?? '';
    return [insertion(last.end + comment.length, indented(lines, source.eol + source.lineIndent(last.start)).join(''))];
  }
  if (!body || spans.length === 0) return [source.linesAtEnd(bodyLines(additions, '  '))];
  const outer = source.lineIndent(body.start);
  const indent = (last && source.indentAt(last.start)) ?? `${outer}  `;
  const lines = bodyLines(additions, indent.slice(outer.length) || '  ');
  const close = body.end - 1;
  if (source.indentAt(close) !== undefined) return [source.linesBefore(close, indented(lines, indent))];
  return [insertion(source.skipBlanksBack(close), ` ${lines.map((line) => line.trim()).join(' ')}${last ? '' : ' '}`)];
}

export const hcl: Syntax<HclNode> = {
  reprintChangesCase: true,
  parse: (source) => new HclReader(source).root(),
  replace: (_, { body, children }, leaf) =>
    body && !children ? [{ ...body, text: inlineValue(leaf, STYLE) }] : undefined,
  insert,
  remove: (source, _, nodes) =>
    nodes.flatMap((node) => node.spans).map((span) => source.erase(span, /[ \t]*(?:#|\/\/)[^\r\n]*/y)),
};

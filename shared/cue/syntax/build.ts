import type { CueData } from '../data.ts';
import type { CueFile, Declaration, Expression, Field, Span, Struct } from './tree.ts';

/** The span of a node that no file holds. */
export const NOWHERE: Span = { source: { name: '', text: '' }, start: 0, end: 0 };

export function dataNode(value: CueData, { source, start, end }: Span = NOWHERE): Expression {
  return { type: 'data', source, start, end, value };
}

/** `name: value`. Other files of the instance can refer to it, unless it is quoted. */
export function fieldNode(name: string, value: Expression, quoted = false): Field {
  const { source, start, end } = value;
  const label = { type: 'name', name, quoted } as const;
  return {
    type: 'field',
    source,
    start,
    end,
    label,
    presence: 'regular',
    alias: undefined,
    value,
    attributes: [],
    doc: undefined,
  };
}

export function structNode(declarations: Declaration[], { source, start, end }: Span = NOWHERE): Struct {
  return { type: 'struct', source, start, end, declarations };
}

export function fileNode(declarations: Declaration[], imports: CueFile['imports'] = []): CueFile {
  return { type: 'file', ...NOWHERE, packageName: undefined, imports, declarations, comments: [] };
}

/** A file that declares each key as a field. Errors give `name` as the place of its values. */
export function dataFile(name: string, fields: Readonly<Record<string, CueData>>): CueFile {
  const span = { ...NOWHERE, source: { name, text: '' } };
  return fileNode(Object.entries(fields).map(([key, value]) => fieldNode(key, dataNode(value, span))));
}

import { escapeLikeGo, type Json } from '../../data/json.ts';
import type { Atom, ExactData } from '../data.ts';
import { Decimal } from '../decimal.ts';
import { CUE_LIMITS, checkLength, spend, spendOnText, tooDeep } from '../limits.ts';
import { childrenOf, type SyntaxNode } from '../syntax/walk.ts';
import { bufferOf, isAtom, isText } from './atoms.ts';
import { concrete } from './expand.ts';
import { conflict, Problem, type Value, Vertex } from './model.ts';
import { isData } from './node.ts';
import { plainSource } from './plain.ts';
import { nameOf } from './shape.ts';
import { presentOrThrow } from './validate.ts';

interface Format<T> {
  atom(atom: Atom): T;
  list(items: T[]): T;
  struct(entries: [string, T][]): T;
}

/** Folds the data in a value, with defaults taken and fields in order. Throws unless all of it is concrete. */
function exportAs<T>(root: Value, format: Format<T>): T {
  let length = 0;
  const counted = <Part extends Atom>(part: Part): Part => {
    if (isText(part)) length += part.length;
    checkLength(length);
    return part;
  };
  const visitPlain = (node: SyntaxNode): T => {
    spend();
    if (node.type === 'literal') return format.atom(counted(node.value));
    if (node.type !== 'struct') return format.list(childrenOf(node).map(visitPlain));
    const entries: [string, T][] = [];
    for (const field of node.declarations) {
      if (field.type === 'field' && field.label.type === 'name')
        entries.push([counted(field.label.name), visitPlain(field.value)]);
    }
    return format.struct(entries);
  };
  const visit = (member: Value, depth: number): T => {
    spend();
    if (depth > CUE_LIMITS.nesting) throw tooDeep();
    const plain = member instanceof Vertex ? plainSource(presentOrThrow(member)) : undefined;
    if (plain) return visitPlain(plain);
    const value = concrete(member);
    if (isAtom(value)) return format.atom(counted(value));
    if (!value.isDone) {
      value.wasReadEarly = true;
      throw new Problem('cycle', 'the value depends on itself');
    }
    if (value.items) return format.list(value.items.map((item) => visit(item, depth + 1)));
    const entries: [string, T][] = [];
    for (const arc of value.arcs(true)) {
      if (arc.presence === 'optional' || !isData(arc)) continue;
      entries.push([counted(nameOf(`${arc.key}`)), visit(arc, depth + 1)]);
    }
    return format.struct(entries);
  };
  return visit(root, 0);
}

export function atomToJson(atom: Atom): Json {
  if (atom instanceof Uint8Array) return bufferOf(atom).toString('base64');
  if (typeof atom !== 'bigint' && !(atom instanceof Decimal)) return atom;
  const number = typeof atom === 'bigint' ? Number(atom) : atom.toNumber();
  if (!Number.isFinite(number)) throw conflict('a number is too large to export');
  return number;
}

export function toJson(value: Value): Json {
  return exportAs<Json>(value, { atom: atomToJson, list: (items) => items, struct: Object.fromEntries });
}

export function toExact(value: Value): ExactData {
  return exportAs<ExactData>(value, {
    atom: (atom) => atom,
    list: (items) => items,
    struct: (entries) => new Map(entries),
  });
}

/** What CUE's `json.Marshal` writes. */
export function toJsonText(value: Value): string {
  const text = exportAs<string>(value, {
    atom: (atom) =>
      typeof atom === 'string' || atom instanceof Uint8Array ? JSON.stringify(atomToJson(atom)) : `${atom}`,
    list: (items) => `[${items.join(',')}]`,
    struct: (entries) => `{${entries.map(([name, item]) => `${JSON.stringify(name)}:${item}`).join(',')}}`,
  });
  spendOnText(text.length);
  return escapeLikeGo(text);
}

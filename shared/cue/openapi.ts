import { isRecord, type Json, type JsonObject, sameJson } from '../data/json.ts';
import type { CueValue } from './api.ts';
import type { Atom } from './data.ts';
import { ANY, BOOL, BYTES, FLOAT, INT, isAtom, LIST, NULL, NUMBER, STRING, STRUCT, textOf } from './eval/atoms.ts';
import { Check } from './eval/constraints.ts';
import { describe, describeCheck } from './eval/describe.ts';
import { chosen } from './eval/disjunction.ts';
import { expand } from './eval/expand.ts';
import { atomToJson, toJson } from './eval/export.ts';
import { evaluate } from './eval/expression.ts';
import { patternConjunct, patternLabels } from './eval/fields.ts';
import { attempt, conjunctOf, Problem, termOf, unified, Vertex } from './eval/model.ts';
import { isData, type Node } from './eval/node.ts';
import { nameOf } from './eval/shape.ts';
import { firstConflict } from './eval/validate.ts';
import type { Expression } from './syntax/tree.ts';
import { commentsOf, LazyValue } from './value.ts';

const TYPES: Record<number, string> = {
  [BOOL]: 'boolean',
  [INT]: 'integer',
  [FLOAT]: 'number',
  [NUMBER]: 'number',
  [STRING]: 'string',
  [BYTES]: 'string',
  [LIST]: 'array',
  [STRUCT]: 'object',
};

/** Types and ranges that OpenAPI names instead of spelling out, by their description. */
const FORMATS = new Map([
  ['int & >=-2147483648 & <=2147483647', 'int32'],
  ['int & >=-9223372036854775808 & <=9223372036854775807', 'int64'],
  ['>=-340282346638528859811704183484516925440.0 & <=340282346638528859811704183484516925440.0', 'float'],
  ['>=-1.797693134862315708145274237317043567981E+308 & <=1.797693134862315708145274237317043567981E+308', 'double'],
  ['bytes', 'binary'],
  ['time.Time()', 'date-time'],
  ['time.Format("2006-01-02")', 'date'],
]);

const KEYWORDS: Record<string, (operand: Json) => JsonObject> = {
  '>=': (minimum) => ({ minimum }),
  '>': (minimum) => ({ minimum, exclusiveMinimum: true }),
  '<=': (maximum) => ({ maximum }),
  '<': (maximum) => ({ maximum, exclusiveMaximum: true }),
  '!=': (value): JsonObject => (value === null ? {} : { not: { enum: [value] } }),
  '=~': (pattern) => ({ pattern }),
  '!~': (pattern) => ({ not: { pattern } }),
  'math.MultipleOf': (multipleOf) => ({ multipleOf }),
  'strings.MinRunes': (minLength) => ({ minLength }),
  'strings.MaxRunes': (maxLength) => ({ maxLength }),
  'list.MinItems': (minItems) => ({ minItems }),
  'list.MaxItems': (maxItems) => ({ maxItems }),
  'list.UniqueItems': () => ({ uniqueItems: true }),
  'struct.MinFields': (minProperties) => ({ minProperties }),
  'struct.MaxFields': (maxProperties) => ({ maxProperties }),
};

/** The two differ in whose comment describes a reference, and in how they write open structs and alternatives. */
type OpenApiDialect = 'kubeblocks' | 'vela';

interface Context {
  dialect: OpenApiDialect;
  /** The expressions that the schemas further out were made from. */
  outer: readonly (Expression | undefined)[];
}

/** The OpenAPI 3.0 schema of a value, with references inlined. A recursive one admits anything where it recurs. */
export function openApiSchema(value: CueValue, dialect: OpenApiDialect = 'kubeblocks'): JsonObject {
  if (!(value instanceof LazyValue)) throw new TypeError('the value was not made by compileCue');
  return value.run(() => schemaOf(value.vertex, { dialect, outer: [] }));
}

function schemaOf(vertex: Vertex, context: Context): JsonObject {
  const origin = vertex.conjuncts[0]?.expression;
  if (origin && origin.type !== 'data' && context.outer.includes(origin)) return {};
  const node = expand(vertex);
  if (node.problem?.code === 'conflict' && !node.problem.reason.startsWith('structural cycle')) throw node.problem;
  const description = descriptionOf(context.dialect === 'vela' ? vertex : (referredTo(vertex) ?? vertex));
  const type = TYPES[node.branches().reduce((kinds, branch) => kinds | branch.kinds, 0) & ~NULL];
  const schema: JsonObject = { ...(description && { description }), ...(type && { type }) };
  if (node.problem) return schema;
  const format = node.isConcrete || node.defaults?.length ? undefined : FORMATS.get(describe(node));
  if (format) return { ...schema, format };
  return {
    ...schema,
    ...alternativesOf(node, type, { ...context, outer: [...context.outer, origin] }),
    ...defaultOf(node),
  };
}

function descriptionOf({ declarations }: Vertex): string {
  return commentsOf(declarations.flatMap(({ doc, closingDoc }) => [doc, closingDoc]))
    .join('\n\n\n')
    .trim();
}

/** The definition that a field is nothing but a reference to. */
function referredTo({ conjuncts: [only, ...others] }: Vertex): Vertex | undefined {
  if (only?.expression.type !== 'identifier' || others.length > 0) return undefined;
  const target = attempt(() => evaluate(only.expression, only.environment));
  return target instanceof Vertex && target.definition === target ? target : undefined;
}

function defaultOf(node: Node): JsonObject {
  const branch = node.defaults?.length && (node.alternatives?.length ?? 0) > 1 ? chosen(node) : undefined;
  const value = branch && branch.items?.length !== 0 ? dataOf(branch) : undefined;
  return value === undefined ? {} : { default: value };
}

function dataOf(node: Node): Json | undefined {
  if (node.atom !== undefined) return jsonOf(node.atom);
  const value = attempt(() => toJson(node.vertex));
  return value instanceof Problem ? undefined : value;
}

function jsonOf(atom: Atom): Json {
  return atom instanceof Uint8Array ? textOf(atom) : atomToJson(atom);
}

/** The value, if the branch admits only one. CUE lists no struct in an `enum`. */
function constantOf(node: Node): Json | undefined {
  const isConstant = (one: Node): boolean =>
    one.atom !== undefined ||
    (one.items !== undefined && !one.rest && one.items.every((item) => isConstant(expand(item))));
  return isConstant(node) ? dataOf(node) : undefined;
}

/** The branches in CUE's order, where each default has traded places with the first that was none. */
function branchesOf(node: Node): Node[] {
  const branches = [...node.branches()];
  const defaults = node.defaults ?? [];
  for (const [at, branch] of defaults.entries()) {
    branches[branches.indexOf(branch)] = branches[at] ?? branch;
    branches[at] = branch;
  }
  const others = branches.slice(defaults.length);
  // Defaults that cancelled each other out are still no more than examples of the wider branch.
  if (defaults.length === 0 && node.vertex.conjuncts.length > 1) {
    const open = others.filter(({ isConcrete }) => !isConcrete);
    return others.filter((branch) => branch.atom === undefined || !open.some((other) => covers(other, branch)));
  }
  return [...defaults.filter((branch) => !others.some((other) => covers(other, branch))), ...others];
}

/** Whether a branch admits all of another, as far as that can be told simply. */
function covers(wide: Node, narrow: Node): boolean {
  if (narrow.atom !== undefined) return wide.admits(narrow.atom);
  if (narrow.kinds & ~wide.kinds || wide.atom !== undefined) return false;
  if (!wide.isConcrete) return wide.checks.every((check) => narrow.checks.some((other) => implies(other, check)));
  const data = narrow.rest ? undefined : dataOf(narrow);
  if (data === undefined || narrow.arcs().some(({ presence }) => presence === 'optional')) return false;
  const both = wide.vertex.sibling([...wide.vertex.conjuncts, conjunctOf(termOf(data))]);
  both.picks = wide.vertex.picks;
  return !firstConflict(expand(both)) && sameJson(dataOf(expand(both)), data);
}

function implies(narrow: Check, wide: Check): boolean {
  const isSameSide = /^[<>]/.test(wide.name) && narrow.name[0] === wide.name[0];
  return (
    describeCheck(narrow) === describeCheck(wide) ||
    (isSameSide && narrow.operands.every((limit) => wide.test?.(limit)))
  );
}

function alternativesOf(node: Node, type: string | undefined, context: Context): JsonObject {
  const branches = branchesOf(node);
  const schema: JsonObject = branches.some(({ kinds }) => kinds === NULL) ? { nullable: true } : {};
  if (branches.length === 1 && schema.nullable) return { ...schema, enum: [null] };
  const constants = branches.map(constantOf).filter((value) => value !== undefined && value !== null);
  const open = branches.filter((branch) => constantOf(branch) === undefined);
  const [only] = open;
  if (!only)
    return {
      ...schema,
      ...(branches[0]?.items && branches.length === 1 && arrayKeywords(branches[0], context)),
      enum: constants,
    };
  if (open.length === 1 && constants.length === 0) return { ...schema, ...keywordsOf(only, context) };
  if (open.some(({ kinds, checks }) => kinds === ANY && checks.length === 0)) return schema;
  const parts = open.map((branch): JsonObject => {
    const own = TYPES[branch.kinds];
    return { ...(!type && own && context.dialect !== 'vela' && { type: own }), ...keywordsOf(branch, context) };
  });
  if (context.dialect === 'vela') for (const part of parts) moveStructure(part, schema);
  // `oneOf` demands exactly one match, so a branch gives up what a narrower one admits.
  const exclusive = open.map((branch, at): JsonObject => {
    const part = parts[at] ?? {};
    const narrower = parts.filter((_, other) => other !== at && open[other] && covers(branch, open[other]));
    if (narrower.length === 0) return part;
    const not = { not: { anyOf: narrower } };
    return Object.keys(part).length === 0 ? not : { allOf: [part, not] };
  });
  return { ...schema, oneOf: constants.length > 0 ? [{ enum: constants }, ...exclusive] : exclusive };
}

/** vela's schemas are structural: the fields of all alternatives stand together, outside `oneOf`. */
function moveStructure(part: JsonObject, schema: JsonObject): void {
  for (const keyword of ['properties', 'additionalProperties']) {
    const [moved, present] = [part[keyword], schema[keyword]];
    if (isRecord(moved)) schema[keyword] = isRecord(present) ? { ...moved, ...present } : moved;
    delete part[keyword];
  }
}

function keywordsOf(node: Node, context: Context): JsonObject {
  const groups: JsonObject[] = [];
  for (const { name, operands, kinds } of node.checks) {
    const [operand = null] = operands;
    // OpenAPI has no order on strings.
    const keywords =
      isAtom(operand) && !(/^[<>]/.test(name) && kinds !== NUMBER) ? KEYWORDS[name]?.(jsonOf(operand)) : undefined;
    const last = groups.at(-1);
    if (keywords && last && Object.keys(keywords).every((keyword) => !(keyword in last))) Object.assign(last, keywords);
    else if (keywords) groups.push(keywords);
  }
  const structure = node.items ? arrayKeywords(node, context) : node.isStruct ? objectKeywords(node, context) : {};
  return { ...(groups.length > 1 ? { allOf: groups } : groups[0]), ...structure };
}

function arrayKeywords({ items = [], rest, vertex }: Node, context: Context): JsonObject {
  const further = rest && schemaOf(new Vertex(rest, vertex, items.length), context);
  if (items.length === 0) return further ? { items: further } : {};
  return {
    items: items.map((item) => schemaOf(item, context)),
    ...(further && { minItems: items.length, additionalItems: further }),
  };
}

function objectKeywords(node: Node, context: Context): JsonObject {
  const arcs = node.arcs(true).filter(isData);
  const required = arcs.filter(({ presence }) => presence !== 'optional').map(({ key }) => nameOf(`${key}`));
  const properties = Object.fromEntries(arcs.map((arc) => [nameOf(`${arc.key}`), schemaOf(arc, context)]));
  const others = new Vertex([], node.vertex, '*');
  for (const instance of node.fields?.instances ?? []) {
    for (const [at, field] of instance.shape.patterns.entries()) {
      const label = expand(patternLabels(instance)[at] ?? others);
      if (['string', '_'].includes(describe(label)))
        others.conjuncts.push(patternConjunct(instance, field, unified(new Check(STRING)), others));
    }
  }
  const isOpen = others.conjuncts.length > 0 || node.fields?.instances.some(({ shape }) => shape.isOpen);
  const showsAnything = context.dialect === 'vela' && isOpen;
  const additionalProperties = others.conjuncts.length > 0 ? schemaOf(others, context) : {};
  return {
    ...(required.length > 0 && { required }),
    ...(arcs.length > 0 && { properties }),
    ...((showsAnything || Object.keys(additionalProperties).length > 0) && { additionalProperties }),
  };
}

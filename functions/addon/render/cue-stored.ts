// Definitions and views: CUE that is stored for KubeVela to evaluate.

import { posix } from 'node:path';
import {
  type CueFile,
  compileCue,
  type Declaration,
  dataNode,
  type Field,
  fileNode,
  parseCue,
  printBody,
} from '../../../shared/cue/index.ts';
import { InputError, within } from '../../../shared/data/errors.ts';
import { isRecord } from '../../../shared/data/json.ts';
import { applyMergePatch } from '../../../shared/kube/merge-patch.ts';
import type { KubeObject } from '../../../shared/kube/objects.ts';
import { throughGoType } from '../go-types.ts';
import { DEFINITION_KINDS } from '../kinds.ts';
import type { PackageFile } from '../package/layout.ts';
import { importsUsedIn } from './cue-templates.ts';
import { configMap } from './objects.ts';
import { ATTRIBUTES, LABELLED } from './shapes.ts';

type Texts = Record<string, string>;
type Header = { type?: string; labels?: Texts; annotations?: Texts; attributes?: Record<string, unknown> };

const HEADER = { type: 'string', ...LABELLED, attributes: 'object' } as const;
const DESCRIBING = ['description', 'alias'];

export function renderDefinition({ path, text }: PackageFile): KubeObject {
  const file = parseCue(text, path);
  const fields = file.declarations.filter((declaration) => declaration.type === 'field');
  const template = templateOf(file, fields);
  const named = fields.filter((field) => nameOf(field) !== 'template');
  const headers = compileCue([fileNode(named.map((field) => withStatusAsText(file, field, [])))])
    .fields()
    .filter(({ role, presence }) => role === 'data' && presence === 'regular');
  const [header] = headers;
  if (!header || headers.length > 1) {
    throw new InputError(
      `${path}: found ${headers.length} fields beside template; allowed: one, the definition's name`,
    );
  }
  const given = Object.fromEntries(
    [...Object.keys(HEADER), ...DESCRIBING].flatMap((key) => {
      const value = header.value.lookup(key)?.toJson();
      return value === undefined ? [] : [[key, value]];
    }),
  );
  return within(path, () => definitionOf(header.name, given, template));
}

/** Newer addons write a status block as a struct. It refers to what KubeVela knows later, and is stored as text. */
function withStatusAsText(file: CueFile, field: Field, path: (string | undefined)[]): Field {
  const { value } = field;
  if (value.type !== 'struct') return field;
  if (path[1] === 'attributes' && path[2] === 'status') {
    return { ...field, value: dataNode(printBody({ ...file, imports: importsUsedIn(file, value) }, value), value) };
  }
  const declarations = value.declarations.map((inner) =>
    inner.type === 'field' ? withStatusAsText(file, inner, [...path, nameOf(field)]) : inner,
  );
  return { ...field, value: { ...value, declarations } };
}

function templateOf(file: CueFile, fields: Field[]): string {
  const parts = fields.filter((field) => nameOf(field) === 'template').map(({ value }) => value);
  const structs = parts.filter((part) => part.type === 'struct');
  if (structs.length < parts.length || structs.every(({ declarations }) => declarations.length === 0)) {
    throw new InputError(`${file.source.name}: template: missing or empty; allowed: a struct literal with fields`);
  }
  return structs.map((struct, at) => printBody(at === 0 ? file : { ...file, imports: [] }, struct)).join('');
}

function definitionOf(name: string, given: Record<string, unknown>, template: string): KubeObject {
  const header: Header = throughGoType({ ...HEADER, description: 'string', alias: 'string' }, given, name);
  const kind = DEFINITION_KINDS.find(({ type }) => type === header.type);
  if (!kind) throw new InputError(`${name}.type: allowed: ${DEFINITION_KINDS.map(({ type }) => type).join(', ')}`);
  throughGoType(ATTRIBUTES[kind.type], header.attributes, `${name}.attributes`, 'refuse');
  const described = DESCRIBING.flatMap((key) =>
    key in given ? [[`definition.oam.dev/${key}`, given[key] ?? '']] : [],
  );
  const annotations = { ...Object.fromEntries(described), ...prefixed(header.annotations) };
  const { schematic, ...attributes } = withEmptyListsAsNull(header.attributes ?? {}) as Record<string, unknown>;
  return {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    metadata: { name, labels: prefixed(header.labels), annotations },
    spec: { ...attributes, schematic: applyMergePatch(isRecord(schematic) ? schematic : {}, { cue: { template } }) },
  };
}

/** KubeVela's reading of a header, which the API server then drops as it drops any null. */
function withEmptyListsAsNull(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(withEmptyListsAsNull) : null;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withEmptyListsAsNull(item)]));
}

function prefixed(texts: Texts = {}): Texts {
  const keyOf = (key: string) => (key.includes('oam.dev') ? key : `custom.definition.oam.dev/${key}`);
  return Object.fromEntries(Object.entries(texts).map(([key, value]) => [keyOf(key), value]));
}

export function renderView({ path, text }: PackageFile): KubeObject {
  const file = parseCue(text, path);
  compileCue([file], { opaqueImports: () => true });
  if (!declaresResult(file.declarations)) throw new InputError(`${path}: a view needs a field named status or export`);
  return configMap({ name: posix.basename(path, '.cue') }, { template: text });
}

function declaresResult(declarations: Declaration[]): boolean {
  return declarations.some((declaration) => {
    if (declaration.type === 'comprehension') return declaresResult(declaration.body.declarations);
    if (declaration.type === 'field') return ['status', 'export'].includes(nameOf(declaration) ?? '');
    // What an embedded value brings along is known only when KubeVela evaluates it.
    return declaration.type === 'embedding';
  });
}

function nameOf({ label }: Field): string | undefined {
  return label.type === 'name' ? label.name : undefined;
}

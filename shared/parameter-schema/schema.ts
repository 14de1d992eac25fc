import { LRUCache } from 'lru-cache';
import type { ConfigFile, FileSpec } from '../config-files/index.ts';
import { compileCue, openApiSchema, parseCue } from '../cue/index.ts';
import { within } from '../data/errors.ts';
import { Bindings, findIn } from './bindings.ts';
import { ChangeChecker, type Problem } from './check-change.ts';
import { RenderChecker } from './check-rendered.ts';
import { unitOf } from './convert.ts';
import { infoOf, listParameters, type ParameterInfo } from './describe.ts';
import { isEntangled } from './entangled.ts';
import type { Field } from './field.ts';
import { cueOfJsonSchema, TRANSLATED_KEY } from './json-schema.ts';

/** A ParametersDefinition's `parametersSchema`. */
export interface SchemaSource {
  cue?: string | undefined;
  topLevelKey?: string | undefined;
  schemaInJSON?: object | undefined;
}

export class ParameterSchema {
  readonly #bindings: Bindings;
  readonly #changes: ChangeChecker;
  /** Without CUE, KubeBlocks accepts any output. */
  readonly #renders: RenderChecker | undefined;
  #schemaInJSON: object | undefined;
  #parameters: ParameterInfo[] | undefined;

  constructor({ cue, topLevelKey, schemaInJSON = {} }: SchemaSource, definitionName: string) {
    const file = parseCue(cue || within(definitionName, () => cueOfJsonSchema(schemaInJSON)), definitionName);
    const root = compileCue([file]);
    root.validate();
    this.#bindings = within(definitionName, () => new Bindings(root, cue ? topLevelKey : TRANSLATED_KEY));
    const entangled = isEntangled(file);
    this.#changes = new ChangeChecker(this.#bindings, entangled);
    if (cue) this.#renders = new RenderChecker(this.#bindings, entangled);
    else this.#schemaInJSON = schemaInJSON;
  }

  schemaInJSON(): object {
    this.#schemaInJSON ??= { type: 'object', properties: { spec: openApiSchema(this.#bindings.top.value) } };
    return this.#schemaInJSON;
  }

  /** Whether the schema declares a request's key, in any spelling that the file takes for the same. */
  find(spec: FileSpec, key: string): { info: ParameterInfo; exact: boolean } | undefined {
    const match = findIn(this.#bindings.top, spec, key.replace(/^@/, ''));
    return match && { info: infoOf(match.path.join('.'), match.field, unitOf(match.field, spec)), exact: match.exact };
  }

  fieldFor(spec: FileSpec, key: string): Field | undefined {
    return findIn(this.#bindings.top, spec, key)?.field;
  }

  parameters(): ParameterInfo[] {
    this.#parameters ??= listParameters(this.#bindings.top);
    return this.#parameters;
  }

  /** Checks a template's own output. What KubeBlocks accepts is never refused. */
  checkRendered(file: ConfigFile): Problem[] {
    return this.#renders?.check(file) ?? [];
  }

  /** Checks the values of `keys` strictly, and finds the conflicts between settings that `before` did not have. */
  checkChange(before: ConfigFile, after: ConfigFile, keys: readonly string[]): Problem[] {
    return this.#changes.check(before, after, keys);
  }
}

const MOST_CACHED_CHARACTERS = 8 * 1024 * 1024;
const cache = new LRUCache<string, ParameterSchema>({
  max: 256,
  maxSize: MOST_CACHED_CHARACTERS,
  sizeCalculation: (_, key) => key.length,
});

/** Throws an InputError for a bad schema, and an UnsupportedError for a valid one that Sluice cannot evaluate. */
export function compileSchema(source: SchemaSource, definitionName: string): ParameterSchema {
  const content = source.cue || JSON.stringify(source.schemaInJSON ?? {});
  const key = `${definitionName}\n${source.topLevelKey ?? ''}\n${Boolean(source.cue)}\n${content}`;
  const schema = cache.get(key) ?? new ParameterSchema(source, definitionName);
  cache.set(key, schema);
  return schema;
}

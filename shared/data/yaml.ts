import {
  boolYaml11Tag,
  CORE_SCHEMA,
  type DumpOptions,
  defineScalarTag,
  dump,
  floatCoreTag,
  intCoreTag,
  intYaml11Tag,
  type LoadOptions,
  loadAll,
  mergeTag,
  NOT_RESOLVED,
  type Schema,
  YAMLException,
} from 'js-yaml';
import { InputError } from './errors.ts';
import { standardized } from './go-yaml.ts';

export const YAML_LIMITS = {
  depth: 100,
  /** Lines, commas, brackets, dashes and escapes. The parser takes a hundred bytes and more for each. */
  parts: 2_000_000,
  /** These two bound what aliases may add to a text. */
  expandedNodes: 200_000,
  expandedCharacters: 16 * 1024 * 1024,
} as const;

/** go-yaml reads `0644` and `1_000` as YAML 1.1 does and `0o644` as 1.2 does, but `1:30` as text. */
const goIntTag = defineScalarTag(intCoreTag.tagName, {
  ...intCoreTag,
  resolve(source, isExplicit, tagName) {
    if (source.includes(':')) return NOT_RESOLVED;
    const value = intYaml11Tag.resolve(source, isExplicit, tagName);
    return value === NOT_RESOLVED ? intCoreTag.resolve(source, isExplicit, tagName) : value;
  },
});

/** YAML as kubectl, Helm and vela read it: `on` is true, `0644` is 420, and a date stays text. */
export const KUBERNETES_SCHEMA: Schema = CORE_SCHEMA.withTags(boolYaml11Tag, goIntTag, floatCoreTag, mergeTag);

export interface YamlOptions {
  schema?: Schema;
  /** Lets a repeated key override the earlier one instead of being refused. */
  lastKeyWins?: boolean;
}

/** Every document in the text, empty ones as null. Errors name `source` and the line, and never quote the text. */
export function parseYamlDocuments(text: string, source: string, options: YamlOptions = {}): unknown[] {
  checkParts([{ path: source, text }], YAML_LIMITS.parts, '; split it');
  try {
    const documents = loadAsGo(text, {
      schema: options.schema ?? KUBERNETES_SCHEMA,
      json: options.lastKeyWins ?? false,
      maxDepth: YAML_LIMITS.depth,
    });
    if (text.includes('*')) checkExpansion(documents, text.length, source);
    return documents;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const place = error.mark ? `${source}:${error.mark.line + 1}:${error.mark.column + 1}` : source;
    throw new InputError(`${place}: invalid YAML: ${error.reason}`);
  }
}

/** The one document in the text, or null if it is empty. */
export function parseYaml(text: string, source: string, options?: YamlOptions): unknown {
  const documents = parseYamlDocuments(text, source, options).filter((document) => document !== null);
  if (documents.length > 1) throw new InputError(`${source}: expected one YAML document, found ${documents.length}`);
  return documents[0] ?? null;
}

export function printYaml(value: unknown, options?: DumpOptions): string {
  return dump(value, { lineWidth: -1, noRefs: true, seqNoIndent: true, skipInvalid: true, ...options });
}

/** Only a text that the standard refuses for its indentation is rewritten, so no other can be misread. */
function loadAsGo(text: string, options: LoadOptions): unknown[] {
  try {
    return loadAll(text, options);
  } catch (error) {
    if (!(error instanceof YAMLException && error.reason === 'deficient indentation')) throw error;
    // kubectl ends the last line before it parses, as js-yaml does.
    return loadAll(standardized(text.endsWith('\n') ? text : `${text}\n`), options);
  }
}

/** Refuses files that together have more parts than `limit`, and names the one that passes it. */
export function checkParts(files: readonly { path: string; text: string }[], limit: number, advice: string): void {
  if (files.reduce((sum, { text }) => sum + text.length, 0) <= limit) return;
  const marks = /[\n\r,[{]\n?|[-?]\s|\\.|''/g;
  let parts = 0;
  for (const { path, text } of files) {
    while (marks.test(text)) {
      if (++parts > limit) throw new InputError(`${path}: more than the limit of ${limit} lines and items${advice}`);
    }
  }
}

/** Aliases share nodes, so a small text can stand for an endless or enormous value. */
function checkExpansion(root: unknown, textLength: number, source: string): void {
  const { depth: deepest, expandedNodes, expandedCharacters } = YAML_LIMITS;
  let [nodes, characters] = [-textLength, -textLength];
  const visit = (value: unknown, depth: number): void => {
    if (typeof value === 'string') characters += value.length;
    if (++nodes > expandedNodes || characters > expandedCharacters || depth > deepest + 1) {
      const limits = `${expandedNodes} values, ${expandedCharacters} characters or ${deepest} levels`;
      throw new InputError(`${source}: aliases expand past the limit of ${limits}`);
    }
    if (typeof value !== 'object' || value === null) return;
    if (Array.isArray(value)) for (const item of value) visit(item, depth + 1);
    else visit([...(value instanceof Map ? value : Object.entries(value))].flat(), depth);
  };
  visit(root, 0);
}

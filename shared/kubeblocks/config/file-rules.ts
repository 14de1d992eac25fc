import { type FileSpec, identityIn, parseConfig } from '../../config-files/index.ts';
import { compileSchema, type ParameterSchema, type Problem } from '../../parameter-schema/index.ts';
import type { Engine, EngineFile } from '../engine.ts';
import type { ParametersDefinition } from '../parameter-kinds.ts';

/** The rules of a template's files that have a format, by file name. Any other file is plain text. */
export type TemplateRules = ReadonlyMap<string, FileRules>;

type DefinitionSpec = ParametersDefinition['spec'];
type KeyList = 'staticParameters' | 'dynamicParameters' | 'immutableParameters';

/** What a renderer entry and its definition say about one file. */
export class FileRules {
  readonly spec: FileSpec;
  readonly definition: DefinitionSpec;
  /** Equal for two spellings of one key. */
  readonly identity: (key: string) => string;
  readonly #definitionName: string;
  readonly #lists = new Map<KeyList, Set<string>>();
  #schema: ParameterSchema | undefined;

  constructor(spec: FileSpec, definition: ParametersDefinition | undefined) {
    const identity = identityIn(spec);
    this.spec = spec;
    this.definition = definition?.spec ?? {};
    this.identity = (key) => identity(key.replace(/^@/, ''));
    this.#definitionName = definition?.metadata.name ?? '';
  }

  /** Throws an UnsupportedError if Sluice cannot evaluate it. */
  schema(): ParameterSchema | undefined {
    if (this.hasSchema) this.#schema ??= compileSchema(this.definition.parametersSchema ?? {}, this.#definitionName);
    return this.#schema;
  }

  get hasSchema(): boolean {
    const source = this.definition.parametersSchema;
    return !!(source?.cue || source?.schemaInJSON);
  }

  /** `sync` takes calls; with `async` the sidecar or the engine notices the file by itself. */
  get trigger(): 'sync' | 'async' | 'none' {
    const { autoTrigger, shellTrigger, tplScriptTrigger, unixSignalTrigger } = this.definition.reloadAction ?? {};
    if (!autoTrigger && (shellTrigger?.sync || tplScriptTrigger?.sync)) return 'sync';
    return (autoTrigger ?? shellTrigger ?? tplScriptTrigger ?? unixSignalTrigger) ? 'async' : 'none';
  }

  isImmutable(key: string): boolean {
    return this.#list('immutableParameters').has(this.identity(key));
  }

  isReloadable(key: string): boolean {
    const [statics, dynamics] = [this.#list('staticParameters'), this.#list('dynamicParameters')];
    if (this.trigger === 'none' || statics.has(this.identity(key))) return false;
    return dynamics.size > 0 ? dynamics.has(this.identity(key)) : statics.size > 0;
  }

  /** What is wrong with the values that a person gave to `keys`. */
  valueProblems(before: string, after: string, keys: readonly string[]): Problem[] {
    return this.schema()?.checkChange(parseConfig(this.spec, before), parseConfig(this.spec, after), keys) ?? [];
  }

  immutableProblems(keys: readonly string[]): Problem[] {
    const message = `ParametersDefinition ${this.#definitionName} makes it immutable`;
    return keys.filter((key) => this.isImmutable(key)).map((key) => ({ key, message }));
  }

  describe(problems: readonly Problem[]): string {
    return problems.map(({ key, message }) => `${this.spec.name}: ${key}: ${message}`).join('; ');
  }

  #list(name: KeyList): Set<string> {
    const keys = this.#lists.get(name) ?? new Set(this.definition[name]?.map(this.identity));
    this.#lists.set(name, keys);
    return keys;
  }
}

/** Objects never change in place, so rules live exactly as long as that version of their definition is cached. */
const rulesByDefinition = new WeakMap<ParametersDefinition, Map<string, FileRules>>();

function rulesOf({ name, fileFormatConfig, definition }: EngineFile): FileRules | undefined {
  if (!fileFormatConfig) return undefined;
  const { format, iniConfig } = fileFormatConfig;
  const spec = { name, format, section: (format === 'ini' && iniConfig?.sectionName) || undefined };
  if (!definition) return new FileRules(spec, undefined);
  const known = rulesByDefinition.get(definition) ?? new Map<string, FileRules>();
  const key = `${format} ${spec.section}`;
  const rules = known.get(key) ?? new FileRules(spec, definition);
  rulesByDefinition.set(definition, known.set(key, rules));
  return rules;
}

export function templateRules(engine: Engine, template: string): TemplateRules {
  return new Map(
    engine.files.flatMap((file) => {
      const rules = file.templateName === template && rulesOf(file);
      return rules ? [[file.name, rules]] : [];
    }),
  );
}

import { InputError } from '../../../shared/data/errors.ts';
import { isRecord } from '../../../shared/data/json.ts';
import { findMatches } from '../../../shared/data/regex.ts';
import { parseYamlDocuments } from '../../../shared/data/yaml.ts';
import {
  Dict,
  defineFunction,
  sprintf,
  stringList,
  type TemplateFunctions,
  toValue,
  type Value,
} from '../../../shared/go-template/index.ts';
import { spend, spendText } from '../../../shared/go-template/limits.ts';
import { int } from '../../../shared/go-template/values.ts';
import { CONFIG_MAP, type ConfigMap } from '../../../shared/kube/core-kinds.ts';
import { describeObject } from '../../../shared/kube/objects.ts';
import { type ComponentScope, present } from '../../../shared/kubeblocks/component/scope.ts';
import { checkReachable } from '../../../shared/kubeblocks/tenancy.ts';
import type { FetchedObjects } from './fetched-objects.ts';

const LIBRARY = 'config.kubeblocks.io/go-template-library';

/** A template's text, and whether the operator wrote it. */
interface TemplateSource {
  text: string;
  trusted: boolean;
}

interface Callable extends TemplateSource {
  library: ConfigMap;
}

function firstDocument(text: string): Value {
  spend(text.length);
  return fromParsed(parseYamlDocuments(text, 'argument', { lastKeyWins: true })[0]);
}

/** Unlike the values, YAML does not pass through JSON, so a whole number is an `int`. */
function fromParsed(value: unknown): Value {
  spend(1);
  if (Array.isArray(value)) return value.map(fromParsed);
  if (isRecord(value))
    return Object.entries(value).reduce((map, [key, item]) => map.set(key, fromParsed(item)), new Dict());
  return typeof value === 'number' && Number.isSafeInteger(value) ? int(value) : toValue(value);
}

/** Made on demand, so that a pass which renders nothing does not load the engine. */
const textFunctions = (): TemplateFunctions => ({
  regexStringSubmatch: defineFunction(['string', 'string'], (pattern, text) => {
    spend(pattern.length + text.length);
    return stringList(findMatches(pattern, text, 1)[0]?.groups ?? null);
  }),
  fromYaml: defineFunction(['string'], (text) => {
    const value = firstDocument(text) ?? new Dict();
    if (!(value instanceof Dict)) throw new InputError('the text is not a YAML map');
    return value;
  }),
  fromYamlArray: defineFunction(['string'], (text) => {
    const value = firstDocument(text) ?? [];
    if (!Array.isArray(value)) throw new InputError('the text is not a YAML list');
    return value;
  }),
  failed: defineFunction(['string', '...any'], (format, values) => {
    throw new InputError(sprintf(format, values));
  }),
});

/** The functions that templates and libraries share, for one run of one of them. */
export function libraryFunctions(
  scope: ComponentScope,
  objects: FetchedObjects,
  source: TemplateSource,
  home?: ConfigMap,
): TemplateFunctions {
  const callables = new Map<string, Callable>();
  const tenant = scope.subject.id.namespace;
  const add = (library: ConfigMap) => {
    const trusted = source.trusted && library.metadata.namespace !== tenant;
    for (const [name, text] of Object.entries(library.data ?? {})) {
      spend(1);
      const other = callables.get(name)?.library ?? library;
      if (other !== library)
        throw new InputError(`${name} is already imported from ${describeObject(CONFIG_MAP, other.metadata)}`);
      callables.set(name, { text, trusted, library });
    }
  };
  if (home) add(home);
  return {
    ...textFunctions(),
    import: defineFunction(['string'], (reference) => {
      const [, namespace, name] = /^([^.]+)\.(.+)$/.exec(reference) ?? [];
      if (!namespace || !name)
        throw new InputError(`a library is named as namespace.name, not as ${JSON.stringify(reference)}`);
      // Even the operator's template may have built the name from values that a tenant chose.
      spendText(source.text.length);
      const spelledOut = source.trusted && source.text.includes(`"${reference}"`);
      if (!spelledOut) checkReachable(`library ${name}`, namespace, tenant, scope.environment);
      const library = present(CONFIG_MAP, { namespace, name }, objects.get(CONFIG_MAP, { namespace, name }));
      if (library.metadata.annotations?.[LIBRARY] !== 'true') {
        throw new InputError(`${describeObject(CONFIG_MAP, library.metadata)} lacks the annotation ${LIBRARY}: "true"`);
      }
      add(library);
      return '';
    }),
    call: defineFunction(['context', 'string', '...any'], (context, name, values) => {
      const callable = callables.get(name);
      if (!callable) throw new InputError(`no imported library has ${name}`);
      const data = Object.fromEntries(values.map((value, at) => [`arg${at}`, value]));
      return context.render(name, callable.text, data, libraryFunctions(scope, objects, callable, callable.library));
    }),
  };
}

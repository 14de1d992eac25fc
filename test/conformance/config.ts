import { type FileSpec, parseConfig } from '../../shared/config-files/index.ts';
import { sortedJson } from '../../shared/data/json.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import { type Case, clusterOf, componentsNamed, type Engine, idOf, ofKind } from './data.ts';
import { differences } from './differences.ts';

/** The comparisons of an engine's definitions, by name. */
export function definitionChecks(engine: Engine): [string, (actual: any[]) => string[]][] {
  const renderers = engine.renderers.map((expected): [string, (actual: any[]) => string[]] => [
    `${engine.name}/renderer ${expected.metadata.name}`,
    (actual) => {
      const found = actual.find((object) => idOf(object) === idOf(expected));
      return differences('renderer', specAndPhase(expected), found && specAndPhase(found));
    },
  ]);
  const schemas = ofKind(engine.definitions, 'ParametersDefinition').map(
    (definition): [string, (actual: any[]) => string[]] => [
      `${engine.name}/schema ${definition.metadata.name}`,
      (actual) => {
        const found = actual.find((object) => idOf(object) === idOf(definition));
        // Through JSON text, so that bounds past 2^53 become floats.
        const schema = JSON.parse(sortedJson(found?.spec.parametersSchema?.schemaInJSON));
        return [
          ...differences('status.phase', 'Available', found?.status?.phase),
          ...differences('schemaInJSON', engine.schemas[definition.metadata.name] ?? null, schema),
        ];
      },
    ],
  );
  return [...renderers, ...schemas];
}

function specAndPhase({ spec, status }: any) {
  return { spec, phase: status?.phase };
}

export function isRendered(object: any): boolean {
  return object.kind === 'ConfigMap' && object.metadata.labels?.[LABEL.configType] === 'instance';
}

/** Of all that a server holds, the objects of this case. Cases may share a namespace. */
export function objectsOfCase(recorded: Case, objects: any[]): any[] {
  const { name, namespace } = clusterOf(recorded).metadata;
  return objects.filter(({ metadata }) => {
    const owner = metadata.ownerReferences?.find(({ kind }: any) => kind === 'Cluster')?.name;
    return metadata.namespace === namespace && (owner ?? metadata.labels?.[LABEL.cluster]) === name;
  });
}

export function compareConfig(recorded: Case, actual: any[]): string[] {
  const byId = new Map(actual.map((object) => [idOf(object), object]));
  const expectedIds = new Set(recorded.expected.map(idOf));
  const unexpected = actual
    .filter((object) => (isRendered(object) || object.kind === 'ComponentParameter') && !expectedIds.has(idOf(object)))
    .map((object) => `${idOf(object)} is not in the recording`);
  const mismatches = recorded.expected.flatMap((expected) => {
    const found = byId.get(idOf(expected));
    if (!found) return [`${idOf(expected)} is missing`];
    const view = viewFor(recorded, expected);
    return differences(idOf(expected), view(expected), view(found));
  });
  const found = [...mismatches, ...unexpected];
  const messages = messagesIn(ofKind(actual, 'ComponentParameter').map(({ status }) => status));
  return found.length > 0 ? [...found, ...messages.map((message) => `status says: ${message}`)] : [];
}

/** Every `message` at any depth. */
export function messagesIn(value: any): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const found = Object.entries(value).flatMap(([key, child]) => (key === 'message' ? child || [] : messagesIn(child)));
  return [...new Set(found as string[])];
}

/** Reduces an object to what must match. */
function viewFor(recorded: Case, expected: any): (object: any) => unknown {
  if (expected.kind === 'Component') return ({ spec }) => ({ configs: spec?.configs });
  if (expected.kind !== 'ConfigMap') return (object) => ({ ...identityOf(object), ...specAndPhase(object) });
  const merged = mergedFiles(recorded, expected);
  return (object) => {
    const identity = identityOf(object);
    if (merged.size > 0) identity.labels[LABEL.configHash] &&= 'any';
    const files = Object.entries<string>(object.data ?? {}).map(([name, text]) => {
      const spec = merged.get(name);
      return [name, spec ? settingsOf(spec, text) : text];
    });
    return { ...identity, data: Object.fromEntries(files) };
  };
}

function identityOf({ metadata }: any) {
  const owners = metadata.ownerReferences?.map((owner: any) => ({ ...owner, uid: undefined }));
  return { labels: { ...metadata.labels }, finalizers: metadata.finalizers, owners };
}

/** The files of a recorded ConfigMap that KubeBlocks reprinted, because it merged something into them. */
function mergedFiles(recorded: Case, configMap: any): Map<string, FileSpec> {
  const { labels } = configMap.metadata;
  const item = ofKind(recorded.expected, 'ComponentParameter')
    .find(({ spec }) => spec.componentName === labels[LABEL.component])
    ?.spec.configItemDetails.find(({ name }: any) => name === labels[LABEL.configSpec]);
  const names = Object.keys(item?.userConfigTemplates ? configMap.data : (item?.configFileParams ?? {}));
  const specs = names.flatMap((name) => fileSpecOf(recorded, labels[LABEL.component], name) ?? []);
  return new Map(specs.map((spec) => [spec.name, spec]));
}

export function fileSpecOf(recorded: Case, component: string, name: string): FileSpec | undefined {
  const { compDef } = componentsNamed(recorded, component)[0].spec;
  const config = recorded.engine.renderers
    .filter(({ spec }) => spec.componentDef === compDef)
    .flatMap(({ spec }) => spec.configs)
    .find((entry) => entry.name === name)?.fileFormatConfig;
  return config && { name, format: config.format, section: config.iniConfig?.sectionName };
}

function settingsOf(spec: FileSpec, text: string): Record<string, unknown> {
  const { allSettings } = parseConfig(spec, text);
  return Object.fromEntries(allSettings.map(({ path, value }) => [path.join('.').toLowerCase(), value]));
}

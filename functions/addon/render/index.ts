import { posix } from 'node:path';
import { InputError } from '../../../shared/data/errors.ts';
import { goJson } from '../../../shared/data/json.ts';
import { parseYaml } from '../../../shared/data/yaml.ts';
import { describeObject, type KubeObject } from '../../../shared/kube/objects.ts';
import type { Args } from '../args.ts';
import { type Application, DEFINITION_KINDS, definitionKindOf } from '../kinds.ts';
import { ADDON_LIMITS, checkData } from '../limits.ts';
import { type AddonPackage, isCue, type PackageFile } from '../package/layout.ts';
import { renderApplication } from './application.ts';
import { configMap, withMetadata, writable, yamlObjects } from './objects.ts';

/** An object that is written beside the Application, with the group that the inventory lists it in. */
export interface Companion {
  group: string;
  object: KubeObject;
}

export interface Rendered {
  application: Application;
  companions: Companion[];
  requiredClusters: string[];
}

/** Everything that a package and its args stand for. It reads no cluster, and loads CUE only for CUE files. */
export async function renderAddon(addon: AddonPackage, args: Args, namespace: string): Promise<Rendered> {
  const { application, outputs, requiredClusters } = await renderApplication(addon, args, namespace);
  const components = new Set(application.spec?.components?.map(({ name }) => name));
  const bound = (objects: KubeObject[]) => objects.filter((object) => isBound(object, components));
  const inNamespace = (objects: KubeObject[]) => objects.map((object) => withMetadata(object, { namespace }));
  const definitions = bound([...yamlIn(addon.definitions, checkDefinition), ...(await cueIn(addon, 'definitions'))]);
  const groups = {
    outputs: bound(outputs),
    definitions: inNamespace(definitions),
    configTemplates: inNamespace(await cueIn(addon, 'configTemplates')),
    schemas: inNamespace(addon.schemas.map(uiSchema)),
    velaQLViews: [...bound(yamlIn(addon.views)), ...inNamespace(await cueIn(addon, 'views'))],
  };
  const companions = Object.entries(groups).flatMap(([group, objects]) => objects.map((object) => ({ group, object })));
  const all = [application, ...companions.map(({ object }) => object)];
  const byName = Object.fromEntries(all.map((object) => [describeObject(object, object.metadata), object]));
  checkData(byName, ADDON_LIMITS.renderedBytes, 'the rendered addon');
  return {
    application: withMetadata(application, { annotations: definitionAnnotations(definitions) }),
    companions,
    requiredClusters,
  };
}

function yamlIn(files: PackageFile[], check?: (object: KubeObject, path: string) => void): KubeObject[] {
  return files
    .filter((file) => !isCue(file))
    .flatMap((file) =>
      yamlObjects(file).map((given) => {
        const object = writable(given, file.path);
        check?.(object, file.path);
        return object;
      }),
    );
}

async function cueIn(addon: AddonPackage, role: 'definitions' | 'configTemplates' | 'views'): Promise<KubeObject[]> {
  const files = addon[role].filter(isCue);
  return files.length > 0 ? files.map((await import('./cue.ts')).CUE_RENDERERS[role]) : [];
}

function checkDefinition(object: KubeObject, path: string): void {
  if (definitionKindOf(object)) return;
  const allowed = DEFINITION_KINDS.map(({ kind }) => kind).join(', ');
  throw new InputError(`${path}: kind: found ${object.kind} of ${object.apiVersion}; allowed: ${allowed}`);
}

function uiSchema(file: PackageFile): KubeObject {
  const [name = ''] = posix.basename(file.path).split('.');
  const schema = parseYaml(file.text, file.path, { lastKeyWins: true });
  checkData(schema, ADDON_LIMITS.objectBytes, file.path);
  return configMap({ name }, { 'ui-schema': goJson(schema) });
}

function isBound({ metadata: { annotations } }: KubeObject, components: ReadonlySet<string | undefined>): boolean {
  const component =
    annotations?.['addon.oam.dev/bind-component'] ?? annotations?.['addon.oam.dev/ignore-without-component'];
  return !component || components.has(component);
}

function definitionAnnotations(definitions: KubeObject[]): Record<string, string> {
  return Object.fromEntries(
    DEFINITION_KINDS.flatMap(({ kind, annotation }) => {
      const names = definitions.filter((object) => object.kind === kind).map(({ metadata }) => metadata.name);
      return names.length > 0 ? [[annotation, names.join(',')]] : [];
    }),
  );
}

import { posix } from 'node:path';
import { InputError } from '../../../shared/data/errors.ts';
import { goJson } from '../../../shared/data/json.ts';
import { parseYaml } from '../../../shared/data/yaml.ts';
import { describeObject, type KubeObject } from '../../../shared/kube/objects.ts';
import type { Args } from '../args.ts';
import { type Application, DEFINITION_KINDS, definitionKindOf } from '../kinds.ts';
import { ADDON_LIMITS, checkData, checkNumbers, Scale } from '../limits.ts';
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
  // Weighed file by file, so that a thousand large ones are refused before they have all been made.
  const scale = new Scale(ADDON_LIMITS.renderedBytes, 'the rendered addon');
  const { application, outputs, requiredClusters } = await renderApplication(addon, args, namespace, scale);
  const components = new Set(application.spec?.components?.map(({ name }) => name));
  const bound = (objects: KubeObject[]) => objects.filter((object) => isBound(object, components));
  const inNamespace = (objects: KubeObject[]) => objects.map((object) => withMetadata(object, { namespace }));
  const definitions = bound([
    ...yamlIn(addon.definitions, scale, checkDefinition),
    ...(await cueIn(addon, 'definitions', scale)),
  ]);
  const groups = {
    outputs: bound(outputs),
    definitions: inNamespace(definitions),
    configTemplates: inNamespace(await cueIn(addon, 'configTemplates', scale)),
    schemas: inNamespace(addon.schemas.map((file) => scale.weigh(uiSchema(file)))),
    velaQLViews: [...bound(yamlIn(addon.views, scale)), ...inNamespace(await cueIn(addon, 'views', scale))],
  };
  const companions = Object.entries(groups).flatMap(([group, objects]) => objects.map((object) => ({ group, object })));
  const all = [application, ...companions.map(({ object }) => object)];
  const byName = Object.fromEntries(all.map((object) => [describeObject(object, object.metadata), object]));
  checkNumbers(byName, 'the rendered addon');
  return {
    application: withMetadata(application, { annotations: definitionAnnotations(definitions) }),
    companions,
    requiredClusters,
  };
}

function yamlIn(files: PackageFile[], scale: Scale, check?: (object: KubeObject, path: string) => void): KubeObject[] {
  return files
    .filter((file) => !isCue(file))
    .flatMap((file) =>
      scale.weigh(yamlObjects(file)).map((given) => {
        const object = writable(given, file.path);
        check?.(object, file.path);
        return object;
      }),
    );
}

async function cueIn(
  addon: AddonPackage,
  role: 'definitions' | 'configTemplates' | 'views',
  scale: Scale,
): Promise<KubeObject[]> {
  const files = addon[role].filter(isCue);
  return files.length > 0 ? (await import('./cue.ts')).renderCueFiles(role, files, scale) : [];
}

function checkDefinition(object: KubeObject, path: string): void {
  if (definitionKindOf(object)) return;
  const allowed = DEFINITION_KINDS.map(({ kind }) => kind).join(', ');
  throw new InputError(`${path}: kind: found ${object.kind} of ${object.apiVersion}; allowed: ${allowed}`);
}

function uiSchema(file: PackageFile): KubeObject {
  const [name = ''] = posix.basename(file.path).split('.');
  const schema = parseYaml(file.text, file.path, { lastKeyWins: true });
  checkData(schema, file.path);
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

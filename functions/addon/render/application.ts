import { posix } from 'node:path';
import { InputError, within } from '../../../shared/data/errors.ts';
import { isRecord } from '../../../shared/data/json.ts';
import { parseYaml } from '../../../shared/data/yaml.ts';
import type { KubeObject } from '../../../shared/kube/objects.ts';
import type { Args } from '../args.ts';
import { throughGoType } from '../go-types.ts';
import { APPLICATION, type Application, type Component } from '../kinds.ts';
import type { Scale } from '../limits.ts';
import { applicationName, NAME_LABEL, VERSION_LABEL } from '../names.ts';
import { type AddonPackage, isCue, type PackageFile } from '../package/layout.ts';
import { withMetadata, writable, yamlObjects } from './objects.ts';
import { COMPONENT, SKELETON } from './shapes.ts';

export interface RenderedApplication {
  application: Application;
  outputs: KubeObject[];
  /** Clusters that must have been joined. A template that builds its own policy answers for its own. */
  requiredClusters: string[];
}

export const LOCAL_CLUSTER = 'local';

export async function renderApplication(
  addon: AddonPackage,
  args: Args,
  namespace: string,
  scale: Scale,
): Promise<RenderedApplication> {
  const { metadata, template, parameter, resources } = addon;
  const hasCue = [template, parameter, ...resources].some((file) => file && isCue(file));
  const evaluated = hasCue ? (await import('./cue.ts')).evaluateTemplates(addon, args, scale) : undefined;
  const skeleton = skeletonOf(template, evaluated?.output, scale);
  const components = [
    ...(skeleton.spec?.components ?? []),
    ...(metadata.needNamespace ?? []).filter((name) => name !== namespace).map(namespaceComponent),
    ...yamlComponent(addon, scale),
    ...(evaluated?.components ?? []).map(({ path, output }) => standAloneComponent(path, output)),
  ];
  const policies = skeleton.spec?.policies ?? [];
  const needsPolicy = wantsTopology(addon) && !policies.some(({ type }) => type === 'topology');
  const requiredClusters = needsPolicy ? clustersIn(args) : [];
  const labels = { [NAME_LABEL]: metadata.name, [VERSION_LABEL]: metadata.version };
  const application: Application = {
    apiVersion: APPLICATION.apiVersion,
    kind: APPLICATION.kind,
    metadata: { name: applicationName(metadata.name), namespace, ...skeleton.metadata },
    spec: {
      ...skeleton.spec,
      components,
      ...(needsPolicy && { policies: [...policies, topologyPolicy(requiredClusters)] }),
    },
  };
  return {
    application: withMetadata(application, { labels }),
    outputs: outputsOf(scale.weigh(evaluated?.outputs), labels),
    requiredClusters,
  };
}

function skeletonOf(template: PackageFile | undefined, output: unknown, scale: Scale): Partial<Application> {
  if (!template) return {};
  const given = isCue(template) ? output : parseYaml(template.text, template.path, { lastKeyWins: true });
  scale.weigh(given);
  return within(template.path, () => throughGoType(SKELETON, given, isCue(template) ? 'output' : ''));
}

function namespaceComponent(name: string): Component {
  const properties = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
  return { name: `${name}-namespace`, type: 'raw', properties };
}

function yamlComponent({ metadata, resources }: AddonPackage, scale: Scale): Component[] {
  const objects = resources.filter((file) => !isCue(file)).flatMap((file) => scale.weigh(yamlObjects(file)));
  if (objects.length === 0) return [];
  return [{ name: `${metadata.name}-resources`, type: 'k8s-objects', properties: { objects } }];
}

function standAloneComponent(path: string, output: unknown): Component {
  const component: Component = within(path, () => throughGoType(COMPONENT, output, 'output'));
  return { ...component, name: component.name || posix.basename(path, '.cue').replaceAll('.', '-') };
}

function wantsTopology({ template, metadata: { deployTo } }: AddonPackage): boolean {
  return !(template && isCue(template)) && !!(deployTo?.runtimeCluster || deployTo?.runtime_cluster);
}

function clustersIn({ clusters }: Args): string[] {
  const names = clusters ?? [];
  if (!Array.isArray(names) || !names.every((name) => typeof name === 'string')) {
    throw new InputError('parameter.clusters: allowed: a list of cluster names');
  }
  return names.flatMap((name) => name.trim() || []);
}

function topologyPolicy(clusters: string[]) {
  if (clusters.length === 0) {
    return { name: 'deploy-addon-to-all-clusters', type: 'topology', properties: { clusterLabelSelector: {} } };
  }
  const properties = { clusters: clusters.includes(LOCAL_CLUSTER) ? clusters : [...clusters, LOCAL_CLUSTER] };
  return { name: 'deploy-addon-to-specified-clusters', type: 'topology', properties };
}

function outputsOf(outputs: unknown, labels: Record<string, string>): KubeObject[] {
  if (outputs === undefined || outputs === null) return [];
  if (!isRecord(outputs)) throw new InputError('template.cue: outputs: allowed: a struct of Kubernetes objects');
  return Object.entries(outputs).flatMap(([key, output]) => {
    if (!isRecord(output)) return [];
    const object = writable(output, `template.cue: outputs.${key}`);
    return withMetadata(object, { labels: { 'addons.oam.dev/auxiliary-name': key, ...labels } });
  });
}

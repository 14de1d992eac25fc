import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseYamlDocuments } from '../../shared/data/yaml.ts';
import type { KubeObject } from '../../shared/kube/objects.ts';

function standIn(apiVersion: string, scope: 'Namespaced' | 'Cluster', kind: string): KubeObject {
  const [group, version] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          schema,
          subresources: { status: {} },
          additionalPrinterColumns: [{ name: 'Phase', type: 'string', jsonPath: '.status.phase' }],
        },
      ],
    },
  };
}

function standIns(apiVersion: string, namespaced: string[], clusterScoped: string[] = []): KubeObject[] {
  return [
    ...namespaced.map((kind) => standIn(apiVersion, 'Namespaced', kind)),
    ...clusterScoped.map((kind) => standIn(apiVersion, 'Cluster', kind)),
  ];
}

/** Stand-ins for KubeBlocks' CRDs. They take any field, and set no defaults. */
export const KUBEBLOCKS_CRDS = [
  ...standIns(
    'apps.kubeblocks.io/v1',
    ['Cluster', 'Component', 'ServiceDescriptor'],
    ['ComponentDefinition', 'SidecarDefinition'],
  ),
  ...standIns(
    'parameters.kubeblocks.io/v1alpha1',
    ['ComponentParameter', 'Parameter'],
    ['ParametersDefinition', 'ParamConfigRenderer'],
  ),
  ...standIns('workloads.kubeblocks.io/v1', ['InstanceSet']),
  ...standIns('operations.kubeblocks.io/v1alpha1', ['OpsRequest']),
];

/** Stand-ins for KubeVela's CRDs. */
export const KUBEVELA_CRDS = standIns('core.oam.dev/v1beta1', [
  'Application',
  'ComponentDefinition',
  'TraitDefinition',
  'PolicyDefinition',
  'WorkflowStepDefinition',
  'WorkloadDefinition',
]);

/** The objects in a YAML file. */
export function readManifests(path: string): KubeObject[] {
  return parseYamlDocuments(readFileSync(path, 'utf8'), path).filter((document) => document !== null) as KubeObject[];
}

/** The objects in the YAML files of a folder, in the order of the files' names. */
export function readManifestFolder(folder: URL): KubeObject[] {
  const names = readdirSync(folder).filter((name) => name.endsWith('.yaml'));
  return names.sort().flatMap((name) => readManifests(fileURLToPath(new URL(name, folder))));
}

/** Sluice's own CRDs, as the chart installs them. */
export function sluiceCrds(): KubeObject[] {
  return readManifestFolder(new URL('../chart/crds/', import.meta.url));
}

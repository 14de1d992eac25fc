import { APPS_API } from '../../shared/kubeblocks/names.ts';
import { cluster, component, componentDefinition, configMap, labelsOf, object } from '../templates/world.ts';

const PARAMETERS_API = 'parameters.kubeblocks.io/v1alpha1';
const available = { metadata: { namespace: undefined }, status: { phase: 'Available' } };

export const script = (name: string) => ({ scriptConfigMapRef: name, namespace: 'kb-system' });
export const SHELL = {
  reloadAction: { shellTrigger: { sync: true, command: ['reload.sh'], scriptConfig: script('scripts') } },
};
export const MANAGER = 'sidecar-orders-db-config-manager-config';
export const FRAGMENT = 'sidecar-orders-db-pod';
export const COPY = 'sidecar-scripts-orders';

export interface Setting {
  /** The spec of each file's definition. Its format is its extension. */
  files?: Record<string, object>;
  definition?: object;
  mount?: object;
  spec?: object;
  metadata?: object;
  annotations?: object;
}

export function linked(name: string, spec: object = {}, metadata: object = {}) {
  return component(
    name,
    { configs: [{ name: 'main', configMap: { name: `orders-${name}-main` } }], ...spec },
    metadata,
  );
}

export function customTemplate(name: string, userConfigTemplates: object) {
  const configSpec = { name: 'main', template: 'tide-config', namespace: 'kb-system', volumeName: 'config' };
  return object(PARAMETERS_API, 'ComponentParameter', `orders-${name}`, {
    metadata: { labels: labelsOf(name) },
    spec: { componentName: name, configItemDetails: [{ name: 'main', configSpec, userConfigTemplates }] },
  });
}

export function workload(containers: object[]) {
  const spec = { selector: {}, template: { spec: { containers } } };
  return object(APPS_API.replace('apps', 'workloads'), 'InstanceSet', 'orders-db', { spec });
}

/** An engine with one template, and Cluster shop/orders with one component of it. */
export function manifests({
  files = { 'tide.ini': SHELL },
  definition,
  mount,
  spec,
  metadata,
  annotations,
}: Setting = {}) {
  const names = Object.keys(files);
  const configs = names.map((name) => ({
    name,
    templateName: 'main',
    fileFormatConfig: { format: name.split('.')[1] },
  }));
  return [
    configMap('scripts', { 'reload.sh': 'one' }, { namespace: 'kb-system', labels: { tier: 'scripts' } }),
    componentDefinition({
      configs: [{ name: 'main', template: 'tide-config', volumeName: 'config', externalManaged: true }],
      runtime: {
        containers: [
          { name: 'tide', image: 'tide:1', volumeMounts: [{ name: 'config', mountPath: '/etc/tide', ...mount }] },
          { name: 'metrics' },
        ],
      },
      ...definition,
    }),
    ...names.map((name) =>
      object(PARAMETERS_API, 'ParametersDefinition', name, { ...available, spec: { fileName: name, ...files[name] } }),
    ),
    object(PARAMETERS_API, 'ParamConfigRenderer', 'tide', {
      ...available,
      spec: { componentDef: 'tide-1', parametersDefs: names, configs },
    }),
    cluster({}, { annotations }),
    linked('db', spec, metadata),
  ];
}

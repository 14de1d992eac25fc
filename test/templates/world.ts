import { TemplateRenderer } from '../../functions/parameters/templates/template-renderer.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { Session, type SessionOptions } from '../../shared/kube/session.ts';
import { APPS_API, componentLabels, idOfComponent } from '../../shared/kubeblocks/names.ts';

export function object(apiVersion: string, kind: string, name: string, fields: any = {}): any {
  return { apiVersion, kind, ...fields, metadata: { name, namespace: 'shop', ...fields.metadata } };
}

export function labelsOf(component: string, cluster = 'orders') {
  return componentLabels({ namespace: 'shop', cluster, component });
}

export function configMap(name: string, data: object, metadata = {}) {
  return object('v1', 'ConfigMap', name, { data, metadata });
}

export function secret(name: string, values: Record<string, string>, metadata = {}) {
  const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)]));
  return object('v1', 'Secret', name, { data, metadata });
}

export function service(name: string, spec: object = {}, fields: any = {}) {
  return object('v1', 'Service', name, { spec: { ports: [{ name: 'sql', port: 5000 }], ...spec }, ...fields });
}

export function cluster(spec: object = {}, metadata = {}) {
  return object(APPS_API, 'Cluster', 'orders', { spec, metadata });
}

export function component(name: string, spec: object = {}, { annotations, ...metadata }: any = {}) {
  return object(APPS_API, 'Component', `orders-${name}`, {
    spec: { compDef: 'tide-1', replicas: 2, ...spec },
    metadata: {
      labels: labelsOf(name),
      annotations: {
        'kubeblocks.io/crd-api-version': APPS_API,
        'apps.kubeblocks.io/cluster-uid': 'uid-0123456789',
        ...annotations,
      },
      ...metadata,
    },
  });
}

export function componentDefinition(spec: object = {}, name = 'tide-1') {
  return object(APPS_API, 'ComponentDefinition', name, {
    metadata: { namespace: undefined },
    spec: { runtime: { containers: [{ name: 'tide' }] }, ...spec },
    status: { phase: 'Available' },
  });
}

export interface Setting {
  definition?: object;
  spec?: object;
  metadata?: object;
  clusterSpec?: object;
  objects?: any[];
  environment?: Record<string, string>;
  session?: SessionOptions;
}

/** The component `db` of Cluster shop/orders, among other objects, with a record of what is asked of the API. */
export function world({
  definition,
  spec,
  metadata,
  clusterSpec,
  objects = [],
  environment = {},
  session,
}: Setting = {}) {
  const client = new MemoryClient();
  for (const each of objects) client.seed(each);
  const requests: string[] = [];
  const [get, list] = [client.get.bind(client), client.list.bind(client)];
  client.get = (kind, ref) => {
    requests.push(`${kind.kind} ${ref.namespace}/${ref.name}`);
    return get(kind, ref);
  };
  client.list = (kind, options) => {
    requests.push(`list ${kind.kind}`);
    return list(kind, options);
  };
  const own = component('db', spec, metadata);
  const kube = new Session(client, session);
  const renderer = new TemplateRenderer(
    { kube, mode: 'offline', environment, signal: new AbortController().signal },
    {
      id: idOfComponent(own)!,
      cluster: cluster(clusterSpec),
      component: own,
      componentDefinition: componentDefinition(definition),
      siblings: [own, ...objects.filter(({ kind, metadata }) => kind === 'Component' && metadata.namespace === 'shop')],
    },
  );
  const files = (data: object, origin: 'definition' | 'tenant' = 'definition') =>
    renderer.render(configMap('template', data, { namespace: 'kb-system' }), origin);
  const render = async (text: string, origin?: 'tenant') => (await files({ 'my.cnf': text }, origin))['my.cnf']!;
  const value = async (expression: string) => JSON.parse(await render(`{{ toJson (${expression}) }}`));
  return { renderer, kube, requests, files, render, value };
}

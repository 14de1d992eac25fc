/** A made-up engine with two managed templates, and the objects of a Cluster that runs it. */
import { DEPLOYMENT } from '../../shared/kube/core-kinds.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { PARAMETERS_DEFINITION, RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';

export const KILN_INI = `# Kiln, by the book.
[server]
data_dir = /var/lib/kiln
Threads  = 4   # One for each core.
clients = 100
log_level = info
peers = {{ .component.replicas }}

[client]
clients = 1
`;

const MAIN_SCHEMA = `#Server: {
  data_dir?: string
  threads?: int & >=1 & <=64
  cache?: int
  clients?: int & >=10 & <=5000
  log_level?: string
  timeout?: int
  peers?: int
  ...
}
server: #Server
`;

export const HANDLED = { 'kubeblocks.io/crd-api-version': 'apps.kubeblocks.io/v1' };
const SYNC_SHELL = { shellTrigger: { sync: true, command: ['reload.sh'] } };

export interface EngineOptions {
  /** Merged into the spec of kiln.ini's definition. */
  definition?: object;
  /** Merged into the files of the template `main`. */
  files?: Record<string, string>;
}

export function manifest({ apiVersion, kind }: { apiVersion: string; kind: string }, metadata: object, rest = {}): any {
  return { apiVersion, kind, metadata, ...rest };
}

export function configMap(namespace: string, name: string, data: object): any {
  return manifest({ apiVersion: 'v1', kind: 'ConfigMap' }, { namespace, name }, { data });
}

export function engineObjects(name: string, { definition, files }: EngineOptions = {}): any[] {
  const templates = ['main', 'proxy'];
  const componentDefinition = {
    serviceKind: 'kiln',
    serviceVersion: '1.0.0',
    configs: templates.map((template) => ({
      name: template,
      template: `${name}-${template}`,
      namespace: 'kb-system',
      volumeName: template,
      externalManaged: true,
    })),
    runtime: { containers: [kilnContainer()] },
  };
  const main = {
    fileName: 'kiln.ini',
    dynamicParameters: ['clients', 'log_level', 'timeout', 'peers'],
    staticParameters: ['threads', 'cache'],
    immutableParameters: ['data_dir'],
    reloadAction: SYNC_SHELL,
    parametersSchema: { topLevelKey: 'Server', cue: MAIN_SCHEMA },
    ...definition,
  };
  const sibling = (fileName: string, dynamic: string, fixed: string) => ({
    fileName,
    dynamicParameters: [dynamic],
    staticParameters: [fixed],
    reloadAction: SYNC_SHELL,
    parametersSchema: { topLevelKey: 'File', cue: `#File: {\n  ${dynamic}?: int\n  ${fixed}?: int\n}\n` },
  });
  const definitions = {
    main,
    audit: sibling('audit.conf', 'keep', 'ring'),
    proxy: sibling('proxy.conf', 'pool', 'port'),
  };
  const renderer = {
    componentDef: name,
    parametersDefs: Object.keys(definitions).map((suffix) => `${name}-${suffix}`),
    configs: [
      {
        name: 'kiln.ini',
        fileFormatConfig: { format: 'ini', iniConfig: { sectionName: 'server' } },
        reRenderResourceTypes: ['hscale'],
      },
      { name: 'audit.conf', fileFormatConfig: { format: 'props-plus' } },
      { name: 'proxy.conf', fileFormatConfig: { format: 'props-plus' } },
    ],
  };
  return [
    configMap('kb-system', `${name}-main`, {
      'kiln.ini': KILN_INI,
      'audit.conf': 'keep = 7\nring = 64\n',
      'motd.txt': 'Welcome\n',
      ...files,
    }),
    configMap('kb-system', `${name}-proxy`, { 'proxy.conf': 'pool = 10\nport = 6000\n' }),
    manifest(COMPONENT_DEFINITION, { name, annotations: HANDLED }, { spec: componentDefinition }),
    ...Object.entries(definitions).map(([suffix, spec]) =>
      manifest(PARAMETERS_DEFINITION, { name: `${name}-${suffix}` }, { spec }),
    ),
    manifest(RENDERER, { name }, { spec: renderer }),
  ];
}

function kilnContainer() {
  const volumeMounts = ['main', 'proxy'].map((name) => ({ name, mountPath: `/etc/kiln/${name}` }));
  return { name: 'kiln', image: 'example.test/kiln:1.0.0', volumeMounts };
}

export function clusterObject(namespace: string, engine: string, replicas: number, shards?: number): any {
  const template = { name: 'db', componentDef: engine, replicas };
  const members = shards ? { shardings: [{ name: 'db', shards, template }] } : { componentSpecs: [template] };
  return manifest(
    CLUSTER,
    { namespace, name: 'pots', annotations: HANDLED },
    { spec: { terminationPolicy: 'Delete', ...members } },
  );
}

function labelsOf(component: string) {
  return {
    'app.kubernetes.io/instance': 'pots',
    'app.kubernetes.io/managed-by': 'kubeblocks',
    'apps.kubeblocks.io/component-name': component,
    ...(component !== 'db' && { 'apps.kubeblocks.io/sharding-name': 'db' }),
  };
}

export function componentObject(namespace: string, engine: string, replicas: number, component: string): any {
  const annotations = { ...HANDLED, 'apps.kubeblocks.io/cluster-uid': '00000000-0000-0000-0000-000000000000' };
  return manifest(
    COMPONENT,
    { namespace, name: `pots-${component}`, labels: labelsOf(component), annotations },
    { spec: { compDef: engine, serviceVersion: '1.0.0', replicas } },
  );
}

/** With `hostPort`, the pods are on the host network. */
export function instanceSetObject(namespace: string, replicas: number, component: string, hostPort?: number): any {
  const labels = labelsOf(component);
  const ports = [{ name: 'config-manager', containerPort: hostPort ?? 9901 }];
  const podSpec = {
    hostNetwork: hostPort === undefined ? undefined : true,
    containers: [kilnContainer(), { ...kilnContainer(), name: 'config-manager', ports }],
    volumes: ['main', 'proxy'].map((name) => ({ name, configMap: { name: `pots-${component}-${name}` } })),
  };
  const spec = {
    replicas,
    selector: { matchLabels: labels },
    roles: [
      { name: 'primary', updatePriority: 2 },
      { name: 'replica', updatePriority: 1 },
    ],
    template: { metadata: { labels }, spec: podSpec },
  };
  return manifest(INSTANCE_SET, { namespace, name: `pots-${component}`, labels }, { spec });
}

export function managerDeployment(container: object = {}): any {
  const labels = { 'app.kubernetes.io/name': 'kubeblocks', 'app.kubernetes.io/component': 'apps' };
  const containers = [{ name: 'manager', image: 'example.test/kubeblocks', ...container }];
  const spec = {
    replicas: 1,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
  };
  return manifest(DEPLOYMENT, { namespace: 'kb-system', name: 'kubeblocks', labels }, { spec });
}

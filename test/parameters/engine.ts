/** A made-up engine with two managed templates, and the objects that KubeBlocks and its users would make for it. */
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION } from '../../shared/kubeblocks/apps-kinds.ts';
import { ANNOTATION, APPS_API, componentLabels, LABEL } from '../../shared/kubeblocks/names.ts';
import { PARAMETER, PARAMETERS_DEFINITION, RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';

export function object({ apiVersion, kind, namespaced }: any, name: string, body: any = {}): any {
  return { apiVersion, kind, ...body, metadata: { name, ...(namespaced && { namespace: 'shop' }), ...body.metadata } };
}

export function configMap(name: string, data: object, namespace = 'shop') {
  return object(CONFIG_MAP, name, { metadata: { namespace }, data });
}

export const INI = `{{- $mib := div (getContainerMemory (index .podSpec.containers 0)) 1048576 -}}
{{- $disk := div (getComponentPVCSizeByName .component "data") 1073741824 -}}
# Lark's settings.
[server]
data_dir = /var/lark
cache_mb = {{ div $mib 2 }}
sort_mb = {{ div $mib 16 }}
Max_Clients   =   100 # Plenty.
quorum = {{ add (div .component.replicas 2) 1 }}
tls = {{ if .component.tlsConfig }}on{{ else }}off{{ end }}
log_gb = {{ div $disk 5 }}
segment_gb = {{ div $disk 10 }}
motd = hello

[client]
port = 7000
`;
const START = 'exec lark --memory {{ getContainerMemory (index .podSpec.containers 0) }}\n';
const AGENT = '# The agent.\nagent:\n  interval: 30\n  tags: [a]\n';

const SERVER_CUE = `#Server: {
  data_dir?: string
  cache_mb?: int & >=16
  sort_mb?: int & >=1
  max_clients?: int & >=10 & <=5000
  quorum?: int
  tls?: "on" | "off"
  log_gb?: int
  segment_gb?: int
  motd?: string
  timeout?: int & >=1
  either?: int | string
  shared?: string
  ...
}
server: #Server
`;
const AGENT_CUE = `#Agent: {
  agent?: {interval?: int & >=1, verbose?: bool, tags?: [...string]}
  shared?: string
}
`;

export const MAIN_TEMPLATE = configMap('lark-main', { 'lark.ini': INI, 'start.sh': START }, 'kb-system');

export function definition(name: string, spec: object) {
  return object(PARAMETERS_DEFINITION, name, { spec });
}

export function renderer(name = 'lark', spec = {}) {
  const configs = [
    {
      name: 'lark.ini',
      fileFormatConfig: { format: 'ini', iniConfig: { sectionName: 'server' } },
      reRenderResourceTypes: ['vscale', 'hscale', 'tls', 'shardingHScale'],
    },
    { name: 'agent.yaml', fileFormatConfig: { format: 'yaml' } },
  ];
  const parametersDefs = ['lark-server', 'lark-agent'];
  return object(RENDERER, name, { spec: { componentDef: 'lark', parametersDefs, configs, ...spec } });
}

export interface EngineOptions {
  /** More lines for the section `server`. */
  lines?: string;
  vars?: object[];
  services?: object[];
}

export function engine({ lines = '', ...spec }: EngineOptions = {}): any[] {
  const managed = (name: string) => ({
    name,
    template: `lark-${name}`,
    namespace: 'kb-system',
    volumeName: name,
    externalManaged: true,
  });
  return [
    {
      ...MAIN_TEMPLATE,
      data: { ...MAIN_TEMPLATE.data, 'lark.ini': INI.replace('motd =', () => `${lines && `${lines}\n`}motd =`) },
    },
    configMap('lark-agent', { 'agent.yaml': AGENT }, 'kb-system'),
    object(COMPONENT_DEFINITION, 'lark', {
      spec: {
        serviceVersion: '2.0.0',
        configs: [managed('main'), managed('agent')],
        runtime: { containers: [{ name: 'lark', image: 'example.test/lark' }] },
        ...spec,
      },
      status: { phase: 'Available' },
    }),
    definition('lark-server', {
      fileName: 'lark.ini',
      dynamicParameters: ['max_clients', 'log_gb', 'motd', 'timeout'],
      immutableParameters: ['data_dir'],
      reloadAction: { autoTrigger: {} },
      parametersSchema: { topLevelKey: 'Server', cue: SERVER_CUE },
    }),
    definition('lark-agent', { fileName: 'agent.yaml', parametersSchema: { topLevelKey: 'Agent', cue: AGENT_CUE } }),
    renderer(),
  ];
}

export const memory = (size: string) => ({ resources: { limits: { memory: size } } });
export const disk = (storage: string) => ({
  volumeClaimTemplates: [{ name: 'data', spec: { resources: { requests: { storage } } } }],
});

export function cluster(spec: object = { componentSpecs: [{ name: 'db' }] }, name = 'orders') {
  return object(CLUSTER, name, { spec });
}

export function component(name = 'db', spec = {}, { clusterName = 'orders', labels = {} } = {}) {
  return object(COMPONENT, `${clusterName}-${name}`, {
    metadata: {
      labels: { ...componentLabels({ namespace: 'shop', cluster: clusterName, component: name }), ...labels },
      annotations: { [ANNOTATION.apiVersion]: APPS_API },
    },
    spec: { compDef: 'lark', replicas: 1, ...memory('1Gi'), ...disk('10Gi'), ...spec },
  });
}

export const sharded = (shards: number, replicas = 1) =>
  cluster({ shardings: [{ name: 'ring', shards, template: { replicas } }] });
export const shard = (id: string, spec = {}) => component(`ring-${id}`, spec, { labels: { [LABEL.sharding]: 'ring' } });

export function requestOf(name: string, componentParameters: object[], metadata = {}) {
  return object(PARAMETER, name, { metadata, spec: { clusterName: 'orders', componentParameters } });
}

export function request(name: string, parameters: object, { componentName = 'db', ...metadata }: any = {}) {
  return requestOf(name, [{ componentName, parameters }], metadata);
}

export function initRequest(name: string, parameters: object, options = {}) {
  return request(name, parameters, {
    labels: { [LABEL.initParameters]: 'true', [LABEL.cluster]: 'orders' },
    ...options,
  });
}

export function templateRequest(
  name: string,
  templateRef: string,
  policy?: string,
  { componentName = 'db', namespace = 'shop' } = {},
) {
  return requestOf(name, [{ componentName, userConfigTemplates: { main: { templateRef, namespace, policy } } }]);
}

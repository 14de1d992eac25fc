import type { Container } from '../../kube/core-kinds.ts';
import { sidecarSettings } from '../sidecar-settings.ts';
import type { ComponentScope } from './scope.ts';

const SHARED_MOUNT = { name: 'kubeblocks', mountPath: '/kubeblocks' };
const FIRST_PORT = 3501;
const POD_FIELDS = {
  NAMESPACE: 'metadata.namespace',
  POD_NAME: 'metadata.name',
  POD_UID: 'metadata.uid',
  NODE_NAME: 'spec.nodeName',
};

/** The containers that the apps controller adds to run lifecycle actions, without the actions' own description. */
export function agentContainers({ subject, environment }: ComponentScope, existing: Container[]) {
  const actions = [
    ...Object.values(subject.componentDefinition.spec.lifecycleActions ?? {}),
    ...(subject.component.spec.configs ?? []).map(({ reconfigure }) => reconfigure),
  ].filter((action) => action !== undefined);
  if (actions.length === 0) return { containers: [], initContainers: [] };
  const commands = actions.map(({ exec }) => exec).filter((exec) => exec !== undefined);
  const host = existing.find(({ name }) => commands.some(({ container }) => container === name));
  const ownImage = commands.find(({ image }) => image)?.image;
  const tools = {
    image: sidecarSettings(environment).SLUICE_TOOLS_IMAGE,
    imagePullPolicy: 'IfNotPresent',
    resources: {},
  };
  const volumeMounts = [...(ownImage ? [SHARED_MOUNT] : []), ...(host?.volumeMounts ?? [])];
  const agent = {
    ...tools,
    image: ownImage ?? tools.image,
    command: [ownImage ? `${SHARED_MOUNT.mountPath}/kbagent` : '/bin/kbagent'],
    env: [
      ...commands.flatMap(({ env }) => env ?? []),
      ...Object.entries(POD_FIELDS).map(([name, fieldPath]) => ({
        name: `KB_AGENT_${name}`,
        valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath } },
      })),
    ],
    securityContext: { runAsGroup: 1000 },
    volumeMounts: volumeMounts.length > 0 ? volumeMounts : undefined,
  };
  const [http, streaming] = freePorts(existing);
  const server = {
    ...agent,
    name: 'kbagent',
    args: ['--port', String(http), '--streaming-port', String(streaming)],
    ports: [
      { name: 'http', containerPort: http, protocol: 'TCP' },
      { name: 'streaming', containerPort: streaming, protocol: 'TCP' },
    ],
    startupProbe: { tcpSocket: { port: http } },
  };
  const installer = {
    ...tools,
    name: 'init-kbagent',
    command: ['cp', '-r', '/bin/kbagent', `${SHARED_MOUNT.mountPath}/`],
    volumeMounts: [SHARED_MOUNT],
  };
  const worker = { ...agent, name: 'kbagent-worker', args: ['--server=false'] };
  return { containers: [server], initContainers: ownImage ? [installer, worker] : [worker] };
}

function freePorts(containers: Container[]): [number, number] {
  const taken = new Set(containers.flatMap(({ ports = [] }) => ports.map(({ containerPort }) => containerPort)));
  const freeFrom = (port: number): number => (taken.has(port) ? freeFrom(port + 1) : port);
  const first = freeFrom(FIRST_PORT);
  return [first, freeFrom(first + 1)];
}

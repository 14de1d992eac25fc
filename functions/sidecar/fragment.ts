import type { Container, PodSpec } from '../../shared/kube/core-kinds.ts';
import type { SidecarDefinition } from '../../shared/kubeblocks/apps-kinds.ts';
import { hostPort, usesHostNetwork } from '../../shared/kubeblocks/component/host-network.ts';
import { fileTemplates } from '../../shared/kubeblocks/component/pod-spec.ts';
import { allSettled, type ComponentScope } from '../../shared/kubeblocks/component/scope.ts';
import { varEnvironment } from '../../shared/kubeblocks/component/vars.ts';
import { CONFIG_MANAGER, type ComponentId, fullName } from '../../shared/kubeblocks/names.ts';
import { sidecarSettings } from '../../shared/kubeblocks/sidecar-settings.ts';
import type { LazyItem } from './contents.ts';
import { distinct, type Entry, firstMount, scriptSources } from './entries.ts';
import { copyName, MANAGER_FILE, MANAGER_VOLUME, managerConfigName, scriptsPath } from './names.ts';
import { qualifiedImage, toolsOf } from './tools.ts';

const MANAGER_PATH = '/opt/config-manager';
const SEARCH_PATH = 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$(TOOLS_PATH)';
const EXECUTABLE = 0o755;

/** What a component's sidecar is made from. */
export interface Blueprint {
  scope: ComponentScope;
  entries: Entry[];
  /** The pod's own containers. */
  containers: Container[];
  sidecars: SidecarDefinition[];
  lazy: LazyItem[];
}

/** A volume, and where the sidecar mounts it. */
interface Attachment {
  name: string;
  mountPath: string;
  source: object;
}

function fromConfigMaps(names: string[]): object {
  if (names.length === 1) return { configMap: { name: names[0], defaultMode: EXECUTABLE } };
  // A path takes one mount, so several sources share a volume.
  return { projected: { sources: names.map((name) => ({ configMap: { name } })), defaultMode: EXECUTABLE } };
}

function scriptAttachments(id: ComponentId, entries: Entry[]): Attachment[] {
  const copies = entries.flatMap(({ template, action, downwardActions }) =>
    scriptSources(action, downwardActions).map((script) => ({
      template: template.name,
      name: copyName(id, script.scriptConfigMapRef),
    })),
  );
  return [...new Set(copies.map(({ template }) => template))].map((template) => ({
    name: `cm-script-${template}`,
    mountPath: scriptsPath(template),
    source: fromConfigMaps([...new Set(copies.flatMap((copy) => (copy.template === template ? copy.name : [])))]),
  }));
}

function attachments({ scope, entries, lazy }: Blueprint) {
  const { id } = scope.subject;
  const actions = distinct(
    entries.flatMap(({ downwardActions }) => downwardActions),
    ({ name }) => name,
  );
  return {
    scripts: scriptAttachments(id, entries),
    templates: lazy.map(({ name, userConfigTemplates }) => ({
      name: `cm-config-${name}`,
      mountPath: `/opt/kb-tools/config/${name}`,
      source: fromConfigMaps([copyName(id, userConfigTemplates.templateRef)]),
    })),
    downward: actions.map(({ name, mountPoint, items }) => ({
      name,
      mountPath: mountPoint,
      source: { downwardAPI: { items } },
    })),
    manager: {
      name: MANAGER_VOLUME,
      mountPath: MANAGER_PATH,
      source: fromConfigMaps([managerConfigName(id)]),
    },
  };
}

/** On the host network it is the usual port only until the apps controller has allocated one. */
async function managerPort(scope: ComponentScope): Promise<number> {
  const { subject, environment } = scope;
  const allocated =
    (await usesHostNetwork(scope, subject)) && (await hostPort(scope, subject.id, CONFIG_MANAGER, CONFIG_MANAGER));
  return typeof allocated === 'string' ? Number(allocated) : sidecarSettings(environment).SLUICE_CONFIG_MANAGER_PORT;
}

function managerArguments(reloader: string, watched: { mountPath: string }[], port: number): string[] {
  return [
    SEARCH_PATH,
    reloader,
    ...['--log-level', 'info'],
    ...watched.flatMap(({ mountPath }) => ['--volume-dir', mountPath]),
    '--operator-update-enable',
    ...['--tcp', String(port)],
    ...['--config', `${MANAGER_PATH}/${MANAGER_FILE}`],
  ];
}

/** What the sidecar adds to a pod, as a strategic merge patch of its spec. */
export async function podFragment(blueprint: Blueprint): Promise<PodSpec> {
  const { scope, entries, containers, sidecars } = blueprint;
  const [vars, port, tools] = await allSettled([
    varEnvironment(scope, sidecars),
    managerPort(scope),
    toolsOf(scope, entries, containers),
  ]);
  const { scripts, templates, downward, manager } = attachments(blueprint);
  const shared = tools.mount ? [{ ...tools.mount, source: { emptyDir: {} } }] : [];
  const configMounts = distinct(
    fileTemplates(scope, sidecars, 'configs')
      .map((template) => firstMount(containers, template))
      .filter((mount) => mount !== undefined),
    ({ name }) => name,
  );
  const watched = configMounts.filter(({ name }) => entries.find(({ mount }) => mount.name === name)?.sync === false);
  const ownMounts = [...scripts, ...templates, ...downward, manager, ...shared].map(({ name, mountPath }) => ({
    name,
    mountPath,
  }));
  const complete = ({ image, env = [], ...container }: Container): Container => ({
    ...container,
    image: image && qualifiedImage(image),
    imagePullPolicy: 'IfNotPresent',
    env: vars.length + env.length > 0 ? [...vars, ...env] : undefined,
    envFrom: [{ configMapRef: { name: `${fullName(scope.subject.id)}-env`, optional: false } }],
    // Explicit zeros keep a LimitRange from giving these containers its defaults.
    resources: { limits: { cpu: '0', memory: '0' } },
    volumeMounts: [...configMounts, ...ownMounts],
  });
  const signals = entries.some(({ reloadType }) => reloadType === 'signal');
  const sidecar = complete({
    name: CONFIG_MANAGER,
    image: tools.image,
    command: ['env'],
    args: managerArguments(tools.reloader, [...watched, ...downward], port),
    env: [
      { name: 'CONFIG_MANAGER_POD_IP', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'status.podIP' } } },
      { name: 'TOOLS_PATH', value: [...scripts, manager, ...shared].map(({ mountPath }) => mountPath).join(':') },
    ],
    ports: [{ name: CONFIG_MANAGER, containerPort: port, protocol: 'TCP' }],
    securityContext: signals ? { runAsUser: 0 } : undefined,
  });
  return {
    containers: [sidecar, ...tools.users.map(({ name }) => ({ name, volumeMounts: tools.mount && [tools.mount] }))],
    initContainers: tools.installers.length > 0 ? tools.installers.map(complete) : undefined,
    volumes: [...scripts, ...templates, manager, ...shared, ...downward].map(({ name, source }) => ({
      name,
      ...source,
    })),
    shareProcessNamespace: signals || undefined,
  };
}

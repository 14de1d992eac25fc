import { parseYaml } from '../../shared/data/yaml.ts';
import { differences } from './differences.ts';

const YAML_FILES = ['config-manager.yaml', 'reload.yaml'];
const MANAGER = 'config-manager';
const USUAL_PORT = 9901;

/** How the objects of a case's namespace differ from its sidecar recording. */
export function compareSidecar(expected: object[], actual: object[]): string[] {
  const isSidecars = ({ kind, metadata }: any) => kind === 'ConfigMap' && metadata.name.startsWith('sidecar-');
  const wanted: Record<string, unknown> = {};
  for (const object of expected as any[]) {
    if (isSidecars(object)) wanted[object.metadata.name] = comparable(object);
    const fragment = object.kind === 'InstanceSet' && fragmentIn(object.spec.template.spec);
    if (fragment) wanted[`sidecar-${object.metadata.name}-pod`] = fragment;
  }
  const found = (actual as any[]).filter(isSidecars).map((object) => {
    const fragment = object.data?.['fragment.yaml'];
    return [object.metadata.name, fragment ? parseYaml(fragment, 'fragment.yaml') : comparable(object)];
  });
  for (const [name, fragment] of found) {
    fillBorrowedImages(fragment, name, expected);
    if ((wanted[name] as any)?.containers?.[0].ports[0].containerPort === USUAL_PORT) restoreUsualPort(fragment);
  }
  return differences('ConfigMap', wanted, Object.fromEntries(found));
}

/**
 * A tool with no image borrows that of the container which mounts the config. Where a ComponentVersion set that one,
 * the recorded inputs do not hold it, so the recording's must be the borrowed one.
 */
function fillBorrowedImages({ containers = [], initContainers = [] }: any, name: string, expected: any[]): void {
  const workload = expected.find(
    ({ kind, metadata }) => kind === 'InstanceSet' && `sidecar-${metadata.name}-pod` === name,
  );
  const lender = workload?.spec.template.spec.containers.find(
    (container: any) => container.name === containers[1]?.name,
  );
  for (const tool of initContainers) tool.image ??= lender?.image;
}

/** A live run sets the port to that of its stand-in sidecars. The flag must still agree with the container's port. */
function restoreUsualPort({ containers: [manager] = [] }: any): void {
  const port = manager?.ports?.[0];
  if (!port) return;
  const flag = manager.args.indexOf('--tcp') + 1;
  manager.args[flag] = manager.args[flag] === String(port.containerPort) ? String(USUAL_PORT) : 'not the port';
  port.containerPort = USUAL_PORT;
}

function comparable({ metadata, data = {} }: any) {
  return {
    labels: metadata.labels ?? {},
    annotations: metadata.annotations ?? {},
    owners: metadata.ownerReferences?.map(({ uid: _, ...owner }: any) => owner),
    data: Object.fromEntries(
      Object.entries<string>(data).map(([name, text]) => [
        name,
        YAML_FILES.includes(name) ? parseYaml(text, name) : text,
      ]),
    ),
  };
}

/** The parts of a recorded pod that are there for the sidecar. */
function fragmentIn({ containers, initContainers = [], volumes, shareProcessNamespace }: any) {
  const manager = containers.find(({ name }: any) => name === MANAGER);
  if (!manager) return undefined;
  const mountsOf = (container: any, volume: string) =>
    (container.volumeMounts ?? []).filter(({ name }: any) => name === volume);
  const others = containers.filter((container: any) => container !== manager);
  const installers = initContainers.filter((container: any) => mountsOf(container, 'config-manager-config').length > 0);
  const isAdded = ({ name }: any) =>
    name === 'kb-tools' ||
    (mountsOf(manager, name).length > 0 && others.every((other: any) => mountsOf(other, name).length === 0));
  return {
    containers: [
      manager,
      ...others
        .map((container: any) => ({ name: container.name, volumeMounts: mountsOf(container, 'kb-tools') }))
        .filter(({ volumeMounts }: any) => volumeMounts.length > 0),
    ],
    initContainers: installers.length > 0 ? installers : undefined,
    volumes: volumes.filter(isAdded),
    shareProcessNamespace,
  };
}

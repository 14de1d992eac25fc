import type { Container } from '../../shared/kube/core-kinds.ts';
import { INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import type { ComponentScope } from '../../shared/kubeblocks/component/scope.ts';
import { sidecarSettings } from '../../shared/kubeblocks/sidecar-settings.ts';
import { distinct, type Entry, type Mount, mountOf } from './entries.ts';
import { scriptsPath } from './names.ts';

const RELOADER = '/bin/reloader';

/** What the `toolsSetup` of shell triggers comes to. */
interface Tools {
  /** The sidecar's image, and the path of its program in it. */
  image: string | undefined;
  reloader: string;
  /** Absent without a `toolsSetup`. */
  mount: Mount | undefined;
  /** The pod's own containers that get the mount too. */
  users: Container[];
  installers: Container[];
}

export async function toolsOf(scope: ComponentScope, entries: Entry[], containers: Container[]): Promise<Tools> {
  const { environment, subject } = scope;
  const toolsImage = sidecarSettings(environment).SLUICE_TOOLS_IMAGE;
  const setups = entries.flatMap(({ action, template }) => {
    const setup = action.shellTrigger?.toolsSetup;
    return setup ? [{ ...setup, template, users: containers.filter((container) => mountOf(container, template)) }] : [];
  });
  const declared = setups.flatMap(({ toolConfigs = [], template, users }) =>
    toolConfigs.map(async ({ name = '', command, image, imageMappings = [], asContainerImage }) => {
      const mapped = imageMappings.find(({ serviceVersions }) =>
        serviceVersions.includes(subject.component.spec.serviceVersion ?? ''),
      );
      const chosen =
        (mapped?.image ?? image)?.replaceAll('$(KUBEBLOCKS_TOOLS_IMAGE)', () => toolsImage) ||
        (await imageOf(scope, users[0]));
      const env = [{ name: 'TOOLS_SCRIPTS_PATH', value: scriptsPath(template.name) }];
      return { asContainerImage, container: { name, command, image: chosen, env } };
    }),
  );
  const tools = distinct(await Promise.all(declared), ({ container }) => container.name);
  const host = tools.find(({ asContainerImage }) => asContainerImage);
  const installers: Container[] = tools.filter((tool) => tool !== host).map(({ container }) => container);
  const [first] = setups;
  const shared = { mount: first && { name: 'kb-tools', mountPath: first.mountPoint }, users: first?.users ?? [] };
  if (!first || !host) return { ...shared, image: toolsImage, reloader: RELOADER, installers };
  installers.push({
    name: 'install-config-manager-tool',
    image: toolsImage,
    command: ['cp', RELOADER, first.mountPoint],
  });
  return {
    ...shared,
    image: host.container.image,
    reloader: `${first.mountPoint.replace(/\/$/, '')}/reloader`,
    installers,
  };
}

/** A ComponentVersion may set the image in place of the definition, and only the workload shows the result. */
async function imageOf(
  { kube, subject }: ComponentScope,
  container: Container | undefined,
): Promise<string | undefined> {
  const workload = await kube.get(INSTANCE_SET, subject.component.metadata);
  return (
    workload?.spec.template.spec.containers.find(({ name }) => name === container?.name)?.image ?? container?.image
  );
}

/** An image with its registry spelt out, as KubeBlocks writes it into a pod. */
export function qualifiedImage(image: string): string {
  const [, registry = 'docker.io', path = ''] = /^(?:(localhost|[^/.:]*[.:][^/]*)\/)?(.*)$/s.exec(image) ?? [];
  if (registry !== 'docker.io' && registry !== 'index.docker.io') return image;
  return `docker.io/${path.includes('/') ? '' : 'library/'}${path}`;
}

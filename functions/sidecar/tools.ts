import type { Container } from '../../shared/kube/core-kinds.ts';
import type { ComponentScope } from '../../shared/kubeblocks/component/scope.ts';
import { sidecarSettings } from '../../shared/kubeblocks/sidecar-settings.ts';
import { distinct, type Entry, type Mount, mountOf } from './entries.ts';
import { scriptsPath } from './names.ts';

const RELOADER = '/bin/reloader';

/** What the `toolsSetup` of shell triggers comes to. */
export interface Tools {
  /** The sidecar's image, and the path of its program in it. */
  image: string | undefined;
  reloader: string;
  /** Absent without a `toolsSetup`. */
  mount: Mount | undefined;
  /** The pod's own containers that get the mount too. */
  users: Container[];
  installers: Container[];
}

export function toolsOf({ environment, subject }: ComponentScope, entries: Entry[], containers: Container[]): Tools {
  const toolsImage = sidecarSettings(environment).SLUICE_TOOLS_IMAGE;
  const setups = entries.flatMap(({ action, template }) => {
    const setup = action.shellTrigger?.toolsSetup;
    return setup ? [{ ...setup, template, users: containers.filter((container) => mountOf(container, template)) }] : [];
  });
  const declared = setups.flatMap(({ toolConfigs = [], template, users }) =>
    toolConfigs.map(({ name = '', command, image, imageMappings = [], asContainerImage }) => {
      const mapped = imageMappings.find(({ serviceVersions }) =>
        serviceVersions.includes(subject.component.spec.serviceVersion ?? ''),
      );
      const chosen =
        (mapped?.image ?? image)?.replaceAll('$(KUBEBLOCKS_TOOLS_IMAGE)', () => toolsImage) || users[0]?.image;
      const env = [{ name: 'TOOLS_SCRIPTS_PATH', value: scriptsPath(template.name) }];
      return { asContainerImage, container: { name, command, image: chosen, env } };
    }),
  );
  const tools = distinct(declared, ({ container }) => container.name);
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

/** An image with its registry spelt out, as KubeBlocks writes it into a pod. */
export function qualifiedImage(image: string): string {
  const [, registry = 'docker.io', path = ''] = /^(?:(localhost|[^/.:]*[.:][^/]*)\/)?(.*)$/s.exec(image) ?? [];
  if (registry !== 'docker.io' && registry !== 'index.docker.io') return image;
  return `docker.io/${path.includes('/') ? '' : 'library/'}${path}`;
}

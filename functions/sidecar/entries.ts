import type { Container } from '../../shared/kube/core-kinds.ts';
import type { FileTemplate } from '../../shared/kubeblocks/apps-kinds.ts';
import { linkedTemplate } from '../../shared/kubeblocks/component/pod-spec.ts';
import type { Member } from '../../shared/kubeblocks/component/scope.ts';
import type { Engine } from '../../shared/kubeblocks/engine.ts';
import type {
  ParametersDefinition,
  ReloadAction,
  RendererEntry,
  ScriptConfig,
} from '../../shared/kubeblocks/parameter-kinds.ts';

export type Mount = NonNullable<Container['volumeMounts']>[number];
type DownwardActions = NonNullable<ParametersDefinition['spec']['downwardAPIChangeTriggeredActions']>;

/** A config file that the sidecar can reload. */
interface Reloadable {
  file: string;
  template: FileTemplate;
  format: NonNullable<RendererEntry['fileFormatConfig']>;
  reloadType: 'signal' | 'exec' | 'tpl';
  action: ReloadAction;
  downwardActions: DownwardActions;
  /** Reloaded by a call, and not when the mounted file changes. */
  sync: boolean;
}

export interface Entry extends Reloadable {
  mount: Mount;
}

/** In the renderer's order. */
export function reloadableFiles(member: Member, { files, componentDefinition }: Engine): Reloadable[] {
  return files.flatMap(({ name, templateName, fileFormatConfig: format, definition }) => {
    const declared = componentDefinition.spec.configs?.find((template) => template.name === templateName);
    const { reloadAction: action, downwardAPIChangeTriggeredActions: downwardActions = [] } = definition?.spec ?? {};
    const reloadType = action && reloadTypeOf(action);
    if (!declared || !format || !reloadType) return [];
    const sync = (action.shellTrigger ?? action.tplScriptTrigger)?.sync === true;
    return [
      { file: name, template: linkedTemplate(member, declared), format, reloadType, action, downwardActions, sync },
    ];
  });
}

function reloadTypeOf(action: ReloadAction): Reloadable['reloadType'] | undefined {
  if (action.autoTrigger) return undefined;
  if (action.unixSignalTrigger) return 'signal';
  return action.shellTrigger ? 'exec' : action.tplScriptTrigger && 'tpl';
}

export function mountOf(container: Container, { volumeName }: FileTemplate): Mount | undefined {
  return container.volumeMounts?.find(({ name }) => name === volumeName);
}

export function firstMount(containers: Container[], template: FileTemplate): Mount | undefined {
  return containers.map((container) => mountOf(container, template)).find(Boolean);
}

/** Those that a container mounts. The kubelet never updates a `subPath` mount, so only a call can reload one. */
export function mountedEntries(files: Reloadable[], containers: Container[]): Entry[] {
  return files.flatMap((file) => {
    const mount = firstMount(containers, file.template);
    return mount && (file.sync || !mount.subPath) ? [{ ...file, mount }] : [];
  });
}

/** Every ConfigMap of scripts that a definition's triggers and downward actions name. */
export function scriptSources(action: ReloadAction | undefined, downwardActions: DownwardActions = []): ScriptConfig[] {
  const named = [
    action?.shellTrigger?.scriptConfig,
    ...downwardActions.map(({ scriptConfig }) => scriptConfig),
    action?.tplScriptTrigger,
  ];
  return named.filter((source) => source !== undefined);
}

export function sourceRef({ namespace, scriptConfigMapRef }: ScriptConfig): { namespace: string; name: string } {
  return { namespace: namespace || 'default', name: scriptConfigMapRef };
}

/** The first item with each key. */
export function distinct<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  const keys = new Set<unknown>();
  return items.filter((item) => !keys.has(keyOf(item)) && keys.add(keyOf(item)));
}

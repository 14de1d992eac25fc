import { type Container, DEPLOYMENT, type Deployment } from '../kube/core-kinds.ts';
import { recordEvent } from '../kube/events.ts';
import { describeObject } from '../kube/objects.ts';
import type { Session } from '../kube/session.ts';
import type { FunctionContext } from '../pipeline/function.ts';
import { Waiting } from '../pipeline/outcome.ts';
import { type Environment, namespaceSettings } from '../pipeline/settings.ts';
import { trigger } from '../pipeline/trigger.ts';

export const MANAGER_LABELS = { 'app.kubernetes.io/name': 'kubeblocks' } as const;
/** Every workload that KubeBlocks' own parameters group would write to needs this tag. */
export const MANAGER_TAG = 'kubeblocks-manager';

/** The values that Go reads as false. */
const FALSE = /^(?:0|f|F|false|False|FALSE)$/;

function groupIsOnIn({ command = [], args = [], env = [] }: Container): boolean {
  const flag = [...command, ...args].findLast((word) => /^--?parameters(?:=|$)/.test(word));
  const value = flag ? flag.split('=')[1] : env.findLast(({ name }) => name === 'PARAMETERS')?.value;
  return !FALSE.test(value ?? 'true');
}

/** Whether a Deployment of KubeBlocks' chart runs the parameters group, or still has pods that may. */
export function runsParametersGroup({ metadata, spec, status }: Deployment): boolean {
  const isManager =
    metadata.labels?.['app.kubernetes.io/component'] !== 'dataprotection' && !metadata.name.endsWith('-dataprotection');
  const { containers } = spec.template.spec;
  const manager = containers.find(({ name }) => name === 'manager') ?? containers[0];
  const running = status?.replicas ?? 0;
  if (!isManager || !manager || (spec.replicas === 0 && running === 0)) return false;
  // Until the Deployment controller has seen a new template, it counts the old pods as updated.
  const isObserved = Number(status?.observedGeneration ?? Infinity) >= (metadata.generation ?? 0);
  return groupIsOnIn(manager) || running > (isObserved ? (status?.updatedReplicas ?? 0) : 0);
}

/** Only KubeBlocks' own namespace counts, or any tenant could stop Sluice with a lookalike. */
export async function rivalManager(kube: Session, environment: Environment): Promise<Deployment | undefined> {
  const namespace = namespaceSettings(environment).SLUICE_KUBEBLOCKS_NAMESPACE;
  return (await kube.related(DEPLOYMENT, { namespace, labels: MANAGER_LABELS })).find(runsParametersGroup);
}

export function describeRival(rival: Deployment): string {
  return (
    `${describeObject(DEPLOYMENT, rival.metadata)} still runs KubeBlocks' own parameters group, so Sluice writes no ` +
    'config; set PARAMETERS=false on its manager container and let it roll out'
  );
}

/** Two writers would fight over every file. A preview writes nothing, so it may go on. */
export async function waitForHandover({ kube, mode, environment }: FunctionContext): Promise<void> {
  const rival = mode === 'live' ? await rivalManager(kube, environment) : undefined;
  if (!rival) return;
  const message = describeRival(rival);
  await recordEvent(kube, rival, { type: 'Warning', reason: 'ParametersGroupOn', message, once: true });
  throw new Waiting(message);
}

export const managerTrigger = trigger({
  kind: DEPLOYMENT,
  labels: MANAGER_LABELS,
  facts: (deployment) => ({ provides: [MANAGER_TAG], state: runsParametersGroup(deployment) }),
});

import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { connect } from '../../shared/kube/connect.ts';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import { checked, describeObject, type Kind, type KubeObject, type ObjectRef } from '../../shared/kube/objects.ts';
import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import { RECONCILE_HANDLED_AT } from '../../shared/kubeblocks/controls.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { isSuspended, RECONCILE_REQUESTED_AT, SUSPEND } from '../../shared/pipeline/controls.ts';
import { follow, Watched } from '../follow.ts';
import type { ReportOptions, WaitOptions } from '../options.ts';
import { CommandFailure, print, printJson, reportProblems } from '../output.ts';
import { existing } from '../scope.ts';

/** How one kind of workload is steered. */
interface Controls {
  kind: Kind;
  isSuspended(object: KubeObject): boolean;
  /** The merge patch that suspends it, or with null resumes it. */
  suspension(suspend: true | null): { metadata?: { annotations: object }; spec?: object };
  handledRequest(object: KubeObject): string | undefined;
  /** What the last reconcile refused. */
  refusals(object: KubeObject, client: HttpClient): Promise<string[]>;
}

const CONTROLS = {
  cluster: {
    kind: CLUSTER,
    isSuspended,
    suspension: (suspend) => ({ metadata: { annotations: { [SUSPEND]: suspend && 'true' } } }),
    handledRequest: ({ metadata }) => metadata.annotations?.[RECONCILE_HANDLED_AT],
    async refusals({ metadata: { namespace, name } }, client) {
      const listed = await client.list(COMPONENT_PARAMETER, { namespace, labels: { [LABEL.cluster]: name } });
      return listed
        .map((object) => checked(COMPONENT_PARAMETER, object))
        .flatMap(({ spec, status }) =>
          status?.phase === 'MergeFailed' ? `${spec.componentName}: ${status.message}` : [],
        );
    },
  },
  addon: {
    kind: VELA_ADDON,
    isSuspended: (object) => !!checked(VELA_ADDON, object).spec?.suspend,
    suspension: (suspend) => ({ spec: { suspend } }),
    handledRequest: (object) => checked(VELA_ADDON, object).status?.lastHandledReconcileAt,
    async refusals(object) {
      const { conditions = [] } = checked(VELA_ADDON, object).status ?? {};
      return conditions.flatMap(({ type, reason, message }) => (type === 'Stalled' ? `${reason}: ${message}` : []));
    },
  },
} satisfies Record<string, Controls>;

type Type = keyof typeof CONTROLS;

interface Subject {
  controls: Controls;
  client: HttpClient;
  ref: ObjectRef;
  object: KubeObject;
}

async function find(type: Type, name: string, options: ReportOptions): Promise<Subject> {
  const controls: Controls = CONTROLS[type];
  const { client, namespace } = await connect(options);
  const ref = { name, namespace: controls.kind.namespaced ? (options.namespace ?? namespace) : undefined };
  return { controls, client, ref, object: await existing(client, controls.kind, ref) };
}

function show(object: KubeObject, outcome: string, { output }: ReportOptions): void {
  if (output === 'json') printJson(object);
  else print(`${describeObject(object, object.metadata)} ${outcome}`);
}

export async function suspend(type: Type, name: string, options: ReportOptions): Promise<void> {
  const { controls, client, ref } = await find(type, name, options);
  show(await client.patch(controls.kind, ref, controls.suspension(true)), 'suspended', options);
}

export async function resume(type: Type, name: string, options: ReportOptions & WaitOptions): Promise<void> {
  await requestReconcile(await find(type, name, options), 'resumed', options);
}

export async function reconcile(type: Type, name: string, options: ReportOptions & WaitOptions): Promise<void> {
  const subject = await find(type, name, options);
  if (subject.controls.isSuspended(subject.object))
    throw new CommandFailure(`${describeObject(subject.object, subject.ref)} is suspended; use \`sluice resume\``);
  await requestReconcile(subject, 'reconciled', options);
}

async function requestReconcile(
  subject: Subject,
  outcome: 'resumed' | 'reconciled',
  options: ReportOptions & WaitOptions,
) {
  const { controls, client, ref, object } = subject;
  const { kind } = controls;
  const request = new Date().toISOString();
  const resumption = outcome === 'resumed' ? controls.suspension(null) : {};
  const annotations = { ...resumption.metadata?.annotations, [RECONCILE_REQUESTED_AT]: request };
  const patched = await client.patch(kind, ref, { ...resumption, metadata: { annotations } });
  if (!options.wait) return show(patched, outcome === 'resumed' ? outcome : 'asked to reconcile', options);

  const watched = new Watched(kind, { namespace: ref.namespace });
  const name = describeObject(kind, ref);
  const handled = await follow<KubeObject>(client, {
    subject: `the request to reconcile ${name}`,
    timeout: options.timeout,
    collections: [watched],
    look() {
      const present = watched.named(ref.name);
      if (!present) throw new CommandFailure(`${name} was deleted`);
      // Someone else's later request may have taken the place of this one.
      const last = controls.handledRequest(present);
      const isLatest = last === present.metadata.annotations?.[RECONCILE_REQUESTED_AT];
      const isHandled = last === request || (isLatest && last !== controls.handledRequest(object));
      return isHandled ? { result: present } : { progress: undefined };
    },
  });
  show(handled, outcome, options);
  reportProblems(await controls.refusals(handled, client));
}

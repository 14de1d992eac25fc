import { shortened } from '../../../shared/kube/conditions.ts';
import { type EventReport, recordEvent } from '../../../shared/kube/events.ts';
import { describeObject } from '../../../shared/kube/objects.ts';
import type { Session } from '../../../shared/kube/session.ts';
import { COMPONENT, type Component } from '../../../shared/kubeblocks/apps-kinds.ts';
import { allSettled } from '../../../shared/kubeblocks/component/scope.ts';
import { COMPONENT_PARAMETER, type ComponentParameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { combined, DONE, type Outcome } from '../../../shared/pipeline/outcome.ts';
import { type Unplanned, whyUnplanned } from '../cluster-plan.ts';
import type { Problem } from '../config/draft.ts';
import type { ComponentPlan } from './plan.ts';
import { componentStatus } from './status.ts';

/** The items stay as they were last reported, since their files do. */
export async function reportUnplanned(kube: Session, unplanned: Unplanned): Promise<Outcome> {
  const { component, parameter, problem } = unplanned;
  if (parameter) {
    const phase = problem ? { refused: 'MergeFailed', waiting: 'Running' }[problem.kind] : parameter.status?.phase;
    const message = shortened(`the files are kept as they are: ${whyUnplanned(unplanned)}`);
    await kube.updateStatus(COMPONENT_PARAMETER, parameter, {
      configurationStatus: [],
      ...parameter.status,
      phase,
      message,
    });
  }
  return reportOnComponent(kube, component, problem);
}

async function reportOnComponent(kube: Session, component: Component, problem: Problem | undefined): Promise<Outcome> {
  if (!problem) return DONE;
  if (problem.kind === 'refused')
    await recordEvent(kube, component, {
      type: 'Warning',
      reason: 'ConfigRefused',
      message: problem.reason,
      once: true,
    });
  return { ...problem, reason: `${describeObject(COMPONENT, component.metadata)}: ${problem.reason}` };
}

export async function reportComponent(
  kube: Session,
  { subject, configs }: ComponentPlan,
  parameter: ComponentParameter | undefined,
): Promise<Outcome> {
  if (!parameter) return reportOnComponent(kube, subject.component, configs[0]?.problem);
  const status = componentStatus(configs, parameter, (text) => kube.secrets.apply(text));
  const stored = await kube.updateStatus(COMPONENT_PARAMETER, parameter, status);
  const notes = configs.flatMap(({ live, draft }) => (live ? (draft?.notes ?? []) : []));
  const events = [
    ...notes.map((note): EventReport => ({ ...note, type: 'Normal' })),
    ...warningsBetween(parameter.status, status),
  ];
  await allSettled(events.map((event) => recordEvent(kube, stored, event)));

  const problems = configs.flatMap(({ problem, drift, syncProblem }) => [
    problem,
    drift?.kind === 'compared' ? undefined : drift,
    syncProblem,
  ]);
  const name = describeObject(COMPONENT_PARAMETER, parameter.metadata);
  return combined(
    problems.flatMap((problem) => (problem ? [{ ...problem, reason: `${name}: ${problem.reason}` }] : [])),
  );
}

type Status = ComponentParameter['status'];

function warningsIn(status: Status): EventReport[] {
  const items = (status?.configurationStatus ?? []).filter(
    ({ phase }) => phase === 'MergeFailed' || phase === 'FailedAndPause',
  );
  const conditions = (status?.conditions ?? []).filter((condition) => condition.status !== 'False');
  return [
    ...items.map(({ phase = '', message = '' }) => ({ reason: phase, message })),
    ...conditions.map(({ type, message = '' }) => ({ reason: type, message })),
  ].map((warning) => ({ ...warning, type: 'Warning' }));
}

function warningsBetween(before: Status, after: Status): EventReport[] {
  const known = new Set(warningsIn(before).map(({ message }) => message));
  return warningsIn(after).filter(({ message }) => !known.has(message) && known.add(message));
}

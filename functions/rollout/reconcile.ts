import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { describeObject, isDeleting } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import { CLUSTER, COMPONENT, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { templateRules } from '../../shared/kubeblocks/config/file-rules.ts';
import { FIRST_SIGHT } from '../../shared/kubeblocks/config/records.ts';
import { isRendered, RENDERED_LABELS, RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { loadEngine } from '../../shared/kubeblocks/engine.ts';
import { waitForHandover } from '../../shared/kubeblocks/manager.ts';
import { type ComponentId, idOfComponent, LABEL, renderedName } from '../../shared/kubeblocks/names.ts';
import { isSuspended } from '../../shared/pipeline/controls.ts';
import type { FunctionContext, SluiceFunction } from '../../shared/pipeline/function.ts';
import { DONE, type Outcome, Waiting } from '../../shared/pipeline/outcome.ts';
import type { Workload } from '../../shared/pipeline/workload.ts';
import { isDue } from './due.ts';
import { invalidEditHold } from './hand-edits.ts';
import { Job } from './job.ts';
import { podsOf } from './pods.ts';
import { rollOut } from './roll-out.ts';
import { RunningWorkload, usesConfigMap } from './workload.ts';

export const rollout: SluiceFunction = { name: 'rollout', subjects: [COMPONENT], reconcile };

async function reconcile(ref: Workload, context: FunctionContext): Promise<Outcome> {
  const { kube } = context;
  const component = await kube.get(COMPONENT, ref);
  const id = component && !isDeleting(component) ? idOfComponent(component) : undefined;
  if (!component || !id) return DONE;
  const configs = await configsOf(kube, id);
  const due = configs.filter(isDue);
  if (due.length === 0) return DONE;

  await waitForHandover(context);
  const [cluster, engine, instanceSet] = await Promise.all([
    kube.get(CLUSTER, { namespace: id.namespace, name: id.cluster }),
    loadEngine(kube, component.spec.compDef),
    // To conclude that no pod needs the change, it takes the server's word.
    kube.get(INSTANCE_SET, ref).then((known) => known ?? kube.fresh(INSTANCE_SET, ref)),
    waitForSiblings(kube, id, due),
  ]);
  if (cluster && isSuspended(cluster)) throw new Waiting(`${describeObject(CLUSTER, cluster.metadata)} is suspended`);

  const jobs: Job[] = [];
  for (const config of due) {
    const job = config.rolledOut && new Job(kube, config, templateRules(engine, config.template), instanceSet);
    if (!job) await recordFirstSight(kube, config);
    else if (instanceSet && usesConfigMap(instanceSet, config.object.metadata.name)) jobs.push(job);
    else await job.finish({ policy: '' });
  }
  if (!instanceSet || jobs.length === 0) return DONE;
  const workload = new RunningWorkload(context, component, instanceSet, await podsOf(kube, instanceSet));
  return rollOut(kube, workload, jobs, restartHoldBy(configs.filter((config) => !due.includes(config))));
}

/** Those that are due are read from the server: no write conflict can take back a call made with an old value. */
async function configsOf(kube: Session, { namespace, cluster, component }: ComponentId): Promise<RenderedConfig[]> {
  const labels = { ...RENDERED_LABELS, [LABEL.cluster]: cluster, [LABEL.component]: component };
  const known = (await kube.related(CONFIG_MAP, { namespace, labels })).filter(isRendered);
  const present = await Promise.all(
    known.map((object) => (isDue(RenderedConfig.of(object)) ? kube.fresh(CONFIG_MAP, object.metadata) : object)),
  );
  return present.flatMap((object) => (object ? RenderedConfig.of(object) : []));
}

/**
 * One change can span several ConfigMaps, which cannot be written at once. The wait has no time limit, since a crash
 * has none: the parameters function ends it, by writing the sibling or by withdrawing `awaits`.
 */
async function waitForSiblings(kube: Session, id: ComponentId, due: readonly RenderedConfig[]): Promise<void> {
  for (const [template, oldHash] of due.flatMap(({ state }) => Object.entries(state.awaits ?? {}))) {
    if (due.some((config) => config.template === template && config.hash !== oldHash)) continue;
    const sibling = await kube.fresh(CONFIG_MAP, { namespace: id.namespace, name: renderedName(id, template) });
    // If it has changed and is still due, the message for that is on its way.
    const config = sibling && RenderedConfig.of(sibling);
    if (config && (config.hash === oldHash || isDue(config)))
      throw new Waiting(`template ${template} is being changed too`);
  }
}

function restartHoldBy(others: readonly RenderedConfig[]): string | undefined {
  const refused = others.find(({ state }) => state.refusal);
  if (refused) return `the restart waits: a refused change to ${refused.object.metadata.name} is being reverted`;
  const invalid = others.find(({ state }) => state.rejected);
  return invalid && invalidEditHold(describeObject(CONFIG_MAP, invalid.object.metadata));
}

async function recordFirstSight(kube: Session, config: RenderedConfig): Promise<void> {
  const labels = { [LABEL.lastPolicy]: 'created', [LABEL.configHash]: config.hash };
  const update = { record: FIRST_SIGHT, state: {}, rolledOut: config.data, labels };
  await kube.update(CONFIG_MAP, config.object, config.updated('rollout', update));
}

import { compareText } from '../../shared/data/json.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { recordEvent } from '../../shared/kube/events.ts';
import { describeObject, isDeleting } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import { CLUSTER, COMPONENT, type Component } from '../../shared/kubeblocks/apps-kinds.ts';
import { podSpecOf, sidecarDefinitions } from '../../shared/kubeblocks/component/pod-spec.ts';
import { allSettled, ComponentScope, type Member, type Subject } from '../../shared/kubeblocks/component/scope.ts';
import { loadEngine } from '../../shared/kubeblocks/engine.ts';
import { idOfComponent, LABEL } from '../../shared/kubeblocks/names.ts';
import { isSuspended } from '../../shared/pipeline/controls.ts';
import type { FunctionContext, SluiceFunction } from '../../shared/pipeline/function.ts';
import { combined, DONE, lastingOutcomeOf, type Outcome, Waiting } from '../../shared/pipeline/outcome.ts';
import type { Workload } from '../../shared/pipeline/workload.ts';
import { lazyCopy, lazyItems, managerConfig, publishedFragment, scriptCopy, type Wanted } from './contents.ts';
import { mountedEntries, reloadableFiles, scriptSources } from './entries.ts';
import { type Blueprint, podFragment } from './fragment.ts';
import { COMPACT_MODE, fragmentName } from './names.ts';
import { Writer } from './writer.ts';

export const sidecar: SluiceFunction = { name: 'sidecar', subjects: [CLUSTER], reconcile };

/** What a component needs. With neither a blueprint nor errors, it has no sidecar. */
interface Plan {
  member: Member;
  blueprint?: Blueprint;
  configMaps: Wanted[];
  /** Why other ConfigMaps could not be worked out. That holds up none of these. */
  errors: unknown[];
}

async function reconcile(workload: Workload, context: FunctionContext): Promise<Outcome> {
  const { kube } = context;
  const siblings = await kube.related(COMPONENT, {
    namespace: workload.namespace,
    labels: { [LABEL.cluster]: workload.name },
  });
  const members = await concerned(kube, siblings);
  const cluster = members.length > 0 ? await kube.member(CLUSTER, workload) : undefined;
  if (!cluster || isDeleting(cluster) || isSuspended(cluster)) return DONE;
  const plans = await allSettled(
    members.map((member) =>
      plan(context, { ...member, cluster, siblings }).catch(
        (error): Plan => ({ member, configMaps: [], errors: [error] }),
      ),
    ),
  );
  const writer = new Writer(
    kube,
    cluster,
    plans.flatMap(({ configMaps }) => configMaps),
  );
  const outcomes = plans.map((planned) =>
    carryOut(writer, planned).then(
      () => DONE,
      (error) => report(kube, planned.member.component, error),
    ),
  );
  return combined(await allSettled(outcomes));
}

/** Leaves out the many components that have no sidecar and had none, so that their Cluster need not be read. */
async function concerned(kube: Session, siblings: Component[]): Promise<Member[]> {
  const found = await Promise.all(
    siblings.map(async (component) => {
      const id = idOfComponent(component);
      if (!id || isDeleting(component)) return [];
      const member = { id, component };
      const reloads = await loadEngine(kube, component.spec.compDef).then(
        (engine) => reloadableFiles(member, engine).length > 0,
        // The plan meets the error again, and reports it.
        () => true,
      );
      return reloads || (await kube.member(CONFIG_MAP, { namespace: id.namespace, name: fragmentName(id) }))
        ? [member]
        : [];
    }),
  );
  return found.flat().sort((left, right) => compareText(left.id.component, right.id.component));
}

async function plan(context: FunctionContext, member: Omit<Subject, 'componentDefinition'>): Promise<Plan> {
  const { id, component } = member;
  const none = { member, configMaps: [], errors: [] };
  if (component.metadata.annotations?.[COMPACT_MODE] !== undefined) return none;
  const engine = await loadEngine(context.kube, component.spec.compDef);
  const scope = new ComponentScope(context, { ...member, componentDefinition: engine.componentDefinition });
  const [sidecars, lazy] = await allSettled([sidecarDefinitions(scope), lazyItems(scope)]);
  const exporter = component.spec.disableExporter && engine.componentDefinition.spec.exporter?.containerName;
  const containers = podSpecOf(scope, sidecars).containers.filter(({ name }) => name !== exporter);
  const entries = mountedEntries(reloadableFiles(member, engine), containers);
  if (entries.length === 0) return none;
  const unlinked = entries.find(({ template }) => !template.template);
  if (unlinked) {
    throw new Waiting(
      `${describeObject(COMPONENT, component.metadata)} links no ConfigMap for ${unlinked.template.name} yet`,
    );
  }
  const formatOf = (template: string) =>
    engine.files.find((file) => file.templateName === template && file.fileFormatConfig)?.fileFormatConfig;
  const results = await Promise.allSettled([
    managerConfig(id, entries),
    ...entries.flatMap((entry) =>
      scriptSources(entry.action, entry.downwardActions).map((script) => scriptCopy(scope, entry, script)),
    ),
    ...lazy.map((item) => lazyCopy(scope, item, formatOf(item.name))),
  ]);
  return {
    member,
    blueprint: { scope, entries, containers, sidecars, lazy },
    configMaps: results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : [])),
    errors: results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : [])),
  };
}

/** The fragment comes last, so that it never mounts a ConfigMap that is missing or is somebody else's. */
async function carryOut(writer: Writer, { member, blueprint, configMaps, errors }: Plan): Promise<void> {
  await allSettled([
    ...configMaps.map((wanted) => writer.ensure(wanted)),
    ...errors.map((error) => Promise.reject(error)),
  ]);
  if (blueprint) await writer.ensure(publishedFragment(member.id, await podFragment(blueprint)));
  else await writer.removeFragment(member.id);
}

async function report(kube: Session, component: Component, error: unknown): Promise<Outcome> {
  const outcome = lastingOutcomeOf(error);
  if (outcome.kind === 'refused') {
    await recordEvent(kube, component, {
      type: 'Warning',
      reason: 'SidecarRefused',
      message: outcome.reason,
      once: true,
    });
  }
  return outcome;
}

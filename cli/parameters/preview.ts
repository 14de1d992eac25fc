import pLimit from 'p-limit';
import { type ClusterPlan, readCluster } from '../../functions/parameters/cluster-plan.ts';
import { measureDrift } from '../../functions/parameters/component/converge.ts';
import { compareText } from '../../shared/data/json.ts';
import { type KubeReader, MemoryClient } from '../../shared/kube/memory-client.ts';
import { isKind, type ObjectRef } from '../../shared/kube/objects.ts';
import { Session } from '../../shared/kube/session.ts';
import { CLUSTER, COMPONENT, type Component } from '../../shared/kubeblocks/apps-kinds.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import { PARAMETER, type Parameter } from '../../shared/kubeblocks/parameter-kinds.ts';
import type { FunctionName } from '../../shared/pipeline/function.ts';
import { type Finding, settle } from '../../shared/pipeline/settle.ts';
import { isWorkloadOf, parseWorkload, workloadKey } from '../../shared/pipeline/workload.ts';
import { CommandFailure } from '../output.ts';
import { loadParts } from '../pipeline/parts.ts';
import { OutputMask } from './secrets.ts';
import { Snapshot } from './snapshot.ts';

/** How many workloads are read from the API server at once. */
export const CONCURRENT_WORKLOADS = 8;

/** One state of a cluster: what is live, with some writes on top that stay in memory. */
export class Preview {
  readonly client: MemoryClient;
  readonly kube: Session;
  readonly secrets: OutputMask;
  #findings: Finding[] = [];
  readonly #plans = new Map<string, Promise<ClusterPlan | undefined>>();

  static of(live: KubeReader, showSecrets?: boolean): Preview {
    return new Preview(new Snapshot(live), new OutputMask(showSecrets));
  }

  private constructor(base: KubeReader, secrets: OutputMask) {
    this.client = new MemoryClient(base);
    this.kube = new Session(this.client, { secrets });
    this.secrets = secrets;
  }

  /** A state that starts from this one, and whose changes count from here. */
  next(): Preview {
    return new Preview(this.client, this.secrets);
  }

  /**
   * Runs functions over workloads, a Cluster's Components included, until nothing changes.
   * What cannot be read, such as a forbidden object, fails the command.
   */
  async settle(functions: readonly FunctionName[], workloads: readonly string[]): Promise<void> {
    const limit = pLimit(CONCURRENT_WORKLOADS);
    const components = await Promise.all(clustersAmong(workloads).map((ref) => limit(() => this.#componentsOf(ref))));
    this.#findings = await settle(this.client, await loadParts(functions), {
      mode: 'preview',
      environment: process.env,
      secrets: this.secrets,
      workloads: [...workloads, ...components.flat().map(({ metadata }) => workloadKey(COMPONENT, metadata))],
      concurrency: CONCURRENT_WORKLOADS,
    });
    this.#plans.clear();
    const failure = this.#findings.find(({ outcome }) => outcome.kind === 'retry');
    if (failure) throw new CommandFailure(`cannot preview ${failure.workload}: ${failure.outcome.reason}`);
  }

  /** A Cluster as the parameters function reads it, each ConfigMap compared with a fresh render. */
  plan({ namespace, name }: ObjectRef): Promise<ClusterPlan | undefined> {
    const key = workloadKey(CLUSTER, { namespace, name });
    const plan = this.#plans.get(key) ?? this.#readPlan({ namespace, name });
    this.#plans.set(key, plan);
    return plan;
  }

  /**
   * What was refused or is left waiting. Refusals that `earlier` met too are left out, and so is waiting for pods,
   * which never restart in a preview.
   */
  problems(earlier?: Preview): string[] {
    const rollouts = this.#findings.filter((found) => found.function === 'rollout' && found.outcome.kind === 'waiting');
    const progress = [...new Set(rollouts.flatMap(({ outcome }) => clausesOf(outcome.reason)))];
    const refusals = (earlier ? earlier.#findings : []).filter(({ outcome }) => outcome.kind === 'refused');
    const known = new Set(refusals.flatMap(({ outcome }) => clausesOf(outcome.reason)));
    const reasons = [...this.#findings.map(({ outcome }) => outcome), ...this.#unmergedRequests()];
    const problems = reasons.flatMap(({ kind, reason }) => {
      const news = clausesOf(reason).filter((clause) =>
        kind === 'waiting' ? !progress.some((step) => clause.endsWith(step)) : !known.has(clause),
      );
      return news.length > 0 ? `${kind}: ${news.join('; ')}` : [];
    });
    return [...new Set(problems)];
  }

  /** A pass has one outcome, so a refusal hides a request that waits beside it. */
  #unmergedRequests(): Finding['outcome'][] {
    const reported = this.#findings.map(({ outcome }) => outcome.reason).join();
    return this.client.changes().flatMap(({ after }) => {
      if (!after || !isKind(after, PARAMETER)) return [];
      const { metadata, status } = after as Parameter;
      const name = `Parameter ${metadata.namespace}/${metadata.name}:`;
      const isStuck = status?.message && !status.componentReconfiguringStatus && !reported.includes(name);
      return isStuck ? [{ kind: 'waiting', reason: `${name} ${status.message}` }] : [];
    });
  }

  async #componentsOf({ namespace, name }: ObjectRef): Promise<Component[]> {
    return this.kube.list(COMPONENT, { namespace, labels: { [LABEL.cluster]: name } });
  }

  async #readPlan(ref: ObjectRef): Promise<ClusterPlan | undefined> {
    // A session keeps what it has read, and the functions may have written since.
    const kube = new Session(this.client, { secrets: this.secrets });
    const [cluster, components] = await Promise.all([kube.get(CLUSTER, ref), this.#componentsOf(ref)]);
    if (!cluster) return undefined;
    const context = { kube, mode: 'preview', environment: process.env, signal: new AbortController().signal } as const;
    components.sort((left, right) => compareText(left.metadata.name, right.metadata.name));
    const plan = await readCluster(context, cluster, components);
    await Promise.all(plan.components.map(measureDrift));
    return plan;
  }
}

export function clustersAmong(workloads: readonly string[]): ObjectRef[] {
  return workloads.map(parseWorkload).filter((workload) => isWorkloadOf(workload, CLUSTER));
}

/** Outcomes join their reasons so. */
function clausesOf(reason: string): string[] {
  return reason.split('; ');
}

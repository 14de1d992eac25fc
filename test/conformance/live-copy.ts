import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { ANNOTATION, LABEL } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually, type TestCluster } from '../support/cluster.ts';
import { type StandInSidecars, StandInWorkload } from '../support/workloads.ts';
import { messagesIn } from './config.ts';
import { type Case, ofKind, type RecordedRequest } from './data.ts';
import { differences } from './differences.ts';
import { compareMerge, compareRollout, filesIn, manifestOf } from './requests.ts';

export const PATIENCE = { timeout: 45_000, interval: 150 };
const ENDED = ['Finished', 'MergeFailed', 'FailedAndPause'];

/**
 * Recorded objects as another server can take them, with Clusters and Components last. In another namespace they are
 * copies, and so give up their node ports too.
 */
export function placeable(objects: any[], namespace?: string): any[] {
  const copies = structuredClone(objects);
  for (const { kind, metadata, spec } of copies) {
    delete metadata.uid;
    if (namespace) metadata.namespace = namespace;
    for (const owner of metadata.ownerReferences ?? []) owner.uid ??= '00000000-0000-0000-0000-000000000000';
    if (kind !== 'Service' || spec.clusterIP === 'None') continue;
    delete spec.clusterIP;
    delete spec.clusterIPs;
    if (namespace) for (const port of spec.ports ?? []) delete port.nodePort;
  }
  const isLast = ({ kind }: any) => Number(kind === 'Cluster' || kind === 'Component');
  return copies.sort((left, right) => isLast(left) - isLast(right));
}

export function hasEnded(object: any): boolean {
  return ENDED.includes(object?.status?.phase);
}

/** A case in a namespace of its own, rendered, with its InstanceSets and ready pods. */
export class LiveCopy {
  readonly #workloads: StandInWorkload[] = [];
  #before: any[] = [];
  #itemsBefore: unknown;
  #requests = 0;
  readonly #cluster: TestCluster;
  readonly #sidecars: StandInSidecars;
  readonly #recorded: Case;
  readonly #namespace: string;

  constructor(cluster: TestCluster, sidecars: StandInSidecars, recorded: Case, namespace: string) {
    this.#cluster = cluster;
    this.#sidecars = sidecars;
    this.#recorded = recorded;
    this.#namespace = namespace;
  }

  async start(): Promise<this> {
    await this.#cluster.applyAll(placeable(this.#recorded.input, this.#namespace));
    const expected = ofKind(this.#recorded.expected, 'ComponentParameter').length;
    this.#itemsBefore = await eventually(async () => {
      const all = await this.#cluster.list(COMPONENT_PARAMETER, this.#namespace);
      if (all.filter(hasEnded).length >= expected) return all.map(({ spec }) => spec);
      throw new Error(`the copy in ${this.#namespace} did not render: ${messagesIn(all).join('; ')}`);
    }, PATIENCE);
    for (const instanceSet of placeable(ofKind(this.#recorded.sidecar ?? [], 'InstanceSet'), this.#namespace)) {
      this.#workloads.push(await StandInWorkload.start(this.#cluster, instanceSet, { sidecars: this.#sidecars }));
    }
    this.#before = await this.#rendered();
    return this;
  }

  /** Makes the request and waits until it ends or a restart begins. Returns the comparison, to run now or later. */
  async submit(request: RecordedRequest): Promise<() => Promise<string[]>> {
    const name = `change-${++this.#requests}`;
    const manifest = await this.#cluster.apply(manifestOf(this.#recorded, request, this.#namespace, name));
    const isUnderWay = async () => {
      const current = await this.#cluster.refresh(manifest);
      return hasEnded(current) || /"policy":"(restart|dynamicReloadBeginRestart)"/.test(JSON.stringify(current.status));
    };
    // If time runs out, the comparison says how far it got.
    await eventually(isUnderWay, PATIENCE).catch(() => {});
    return () => this.#compare(request, manifest);
  }

  /** Whether the requests so far have left no override behind, so that the copy can serve another. */
  async isFresh(): Promise<boolean> {
    const items = (await this.#cluster.list(COMPONENT_PARAMETER, this.#namespace)).map(({ spec }) => spec);
    return differences('', this.#itemsBefore, items).length === 0;
  }

  async #compare(request: RecordedRequest, manifest: any): Promise<string[]> {
    const [{ status }, after, restarted] = await Promise.all([
      this.#cluster.refresh(manifest),
      this.#rendered(),
      this.#restarted(),
    ]);
    const found = compareMerge(this.#recorded, request, status, filesIn(this.#before), filesIn(after));
    if (found.length > 0) return found;
    const addresses = this.#workloads.flatMap((workload) => workload.addresses);
    const calls = this.#sidecars.calls.filter(({ address }) => addresses.includes(address));
    const policy = after.map(currentPolicy).find(Boolean) ?? null;
    const mismatches = compareRollout(this.#recorded, request, { phase: status.phase, policy, calls, restarted });
    return mismatches.length > 0 ? [...mismatches, ...messagesIn(status).map((text) => `status says: ${text}`)] : [];
  }

  #rendered(): Promise<any[]> {
    return this.#cluster.list(CONFIG_MAP, this.#namespace, `${LABEL.configType}=instance`);
  }

  async #restarted(): Promise<boolean> {
    for (const { instanceSet } of this.#workloads) {
      const { spec } = await this.#cluster.refresh(instanceSet);
      if (differences('', instanceSet.spec.template, spec.template).length > 0) return true;
    }
    return false;
  }
}

/** The policy in a ConfigMap's record of its present revision. */
function currentPolicy({ metadata: { annotations } }: any): string | undefined {
  const record = annotations[`config.kubeblocks.io/revision-reconcile-phase-${annotations[ANNOTATION.revision]}`];
  return record && JSON.parse(record).policy;
}

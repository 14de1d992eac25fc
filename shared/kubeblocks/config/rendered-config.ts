import { LRUCache } from 'lru-cache';
import { goJson, sameJson, sortedJson, tryParseJson } from '../../data/json.ts';
import type { ConfigMap } from '../../kube/core-kinds.ts';
import { type KubeObject, textMapSchema } from '../../kube/objects.ts';
import { ANNOTATION, idFromLabels, kubeBlocksHash, LABEL } from '../names.ts';
import { type Change, changesBetween, type Files, valueDigest, valueDigests } from './changes.ts';
import type { TemplateRules } from './file-rules.ts';
import { pack, unpack } from './packed.ts';
import { type RevisionRecord, readRecord, withRecord } from './records.ts';
import { lastingPart, ROLLOUT_STATE, type RolloutState, type StateWriter, storedStateSchema } from './rollout-state.ts';

/** Stands in for KubeBlocks' copy of the data last rolled out, where that would not fit among the annotations. */
const PACKED_ROLLED_OUT = 'sluice.dev/last-rolled-out';
const LARGEST_PLAIN_COPY = 128 * 1024;

export const RENDERED_LABELS = { [LABEL.configType]: 'instance' } as const;

export function isRendered(object: KubeObject): boolean {
  const labels = object.metadata.labels ?? {};
  return labels[LABEL.configType] === 'instance' && !!labels[LABEL.configSpec] && !!idFromLabels(object);
}

export interface ConfigUpdate {
  data?: Files;
  revision?: string;
  record?: RevisionRecord | undefined;
  state?: RolloutState;
  rolledOut?: Files | undefined;
  labels?: Readonly<Record<string, string>>;
  annotations?: Readonly<Record<string, string | undefined>>;
}

const views = new WeakMap<ConfigMap, RenderedConfig>();

/** A rendered ConfigMap, with KubeBlocks' annotations and Sluice's decoded. */
export class RenderedConfig {
  readonly object: ConfigMap;
  readonly template: string;
  readonly data: Files;
  readonly hash: string;
  readonly revision: string;
  readonly record: RevisionRecord | undefined;
  /** Whether the present revision's rollout is over, for better or worse. */
  readonly hasEnded: boolean;
  readonly state: RolloutState;
  /** Undefined where KubeBlocks wrote the present revision. */
  readonly writer: StateWriter | undefined;
  /** The data that the pods have. Undefined at first sight. */
  readonly rolledOut: Files | undefined;

  static of(object: ConfigMap): RenderedConfig {
    const view = views.get(object) ?? new RenderedConfig(object);
    views.set(object, view);
    return view;
  }

  private constructor(object: ConfigMap) {
    const { labels = {}, annotations = {} } = object.metadata;
    this.object = object;
    this.template = labels[LABEL.configSpec] ?? '';
    this.data = object.data ?? {};
    this.hash = dataHash(this.data);
    this.revision = annotations[ANNOTATION.revision] ?? '';
    this.record = readRecord(annotations, this.revision);
    const stored = storedStateSchema.safeParse(tryParseJson(annotations[ROLLOUT_STATE])).data;
    const finished = this.record?.phase === 'Finished';
    this.hasEnded = finished || this.record?.phase === 'FailedAndPause';
    this.writer = stored?.revision === this.revision ? stored.writer : undefined;
    // KubeBlocks may have carried on since Sluice last wrote, and it knows nothing of this state.
    this.state = stored && this.writer && !this.hasEnded ? stored : lastingPart(stored ?? {});
    // It also finishes a change that had no workload to go to without recording the data.
    const unrecorded = !this.writer && finished && !this.isEditedByHand;
    const copy = tryParseJson(annotations[ANNOTATION.lastRolledOut]) ?? unpack(annotations[PACKED_ROLLED_OUT]);
    this.rolledOut = unrecorded ? this.data : textMapSchema.safeParse(copy).success ? (copy as Files) : undefined;
  }

  /** Whether the data was last changed by someone who does not keep its hash label. */
  get isEditedByHand(): boolean {
    return this.object.metadata.labels?.[LABEL.configHash] !== this.hash;
  }

  /** Whether the pods have all of the data that they are to get. */
  get isSettled(): boolean {
    const { rejected, pending, rollback } = this.state;
    if (!this.hasEnded || pending || rollback) return false;
    return rejected ? rejected.hash === this.hash : sameJson(this.rolledOut, this.data);
  }

  /** The differences from what the pods have. */
  changes(rules: TemplateRules): Change[] {
    return changesBetween(rules, this.rolledOut ?? this.data, this.data);
  }

  /** Those of `changes` that Sluice neither made nor has checked. */
  unchecked(changes: readonly Change[]): Change[] {
    return changes.filter((change) => this.state.pending?.[change.ref] !== valueDigest(change));
  }

  /** The rollout that KubeBlocks left unfinished, if it did. */
  adopted(rules: TemplateRules): RolloutState['adopted'] {
    const isUnseen = this.state.since === undefined && !this.hasEnded;
    return isUnseen ? { hash: this.hash, covers: valueDigests(this.changes(rules)) } : this.state.adopted;
  }

  updated(writer: StateWriter, update: ConfigUpdate): ConfigMap {
    const { data, revision = this.revision, record, state, rolledOut } = update;
    const { metadata } = this.object;
    const annotations = {
      ...(record ? withRecord(metadata.annotations ?? {}, revision, record) : metadata.annotations),
      ...(revision && { [ANNOTATION.revision]: revision }),
      ...(state && { [ROLLOUT_STATE]: sortedJson({ ...state, version: 1, revision, writer }) }),
      ...(rolledOut && rolledOutAnnotations(rolledOut)),
      ...update.annotations,
    };
    const kept = Object.entries(annotations).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const labels = { ...metadata.labels, ...update.labels };
    return {
      ...this.object,
      metadata: { ...metadata, labels, annotations: Object.fromEntries(kept) },
      ...(data && { data }),
    };
  }
}

function rolledOutAnnotations(files: Files): Record<string, string | undefined> {
  const plain = goJson(files);
  const fits = Buffer.byteLength(plain) <= LARGEST_PLAIN_COPY;
  return { [ANNOTATION.lastRolledOut]: fits ? plain : undefined, [PACKED_ROLLED_OUT]: fits ? undefined : pack(files) };
}

/** The same data is met in a draft, in the server's reply and in the watch. Comparing is far quicker than hashing. */
const recentHashes = new LRUCache<string, { files: Files; hash: string }>({
  maxSize: 2 * 1024 * 1024,
  sizeCalculation: ({ files }) => Object.values(files).reduce((sum, { length }) => sum + length, 1),
});

/** An empty ConfigMap is stored with no data at all, and hashed so. */
export function dataHash(files: Files): string {
  const sizes = Object.values(files)
    .map(({ length }) => length)
    .join();
  const known = recentHashes.get(sizes);
  if (known && sameJson(known.files, files)) return known.hash;
  const hash = kubeBlocksHash(sizes ? files : null);
  recentHashes.set(sizes, { files, hash });
  return hash;
}

/** How much of a ConfigMap's annotations the copy of these files takes. */
export function copyBytes(files: Files): number {
  return Buffer.byteLength(Object.values(rolledOutAnnotations(files)).join(''));
}

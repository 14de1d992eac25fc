import { hasStatus } from '../../shared/kube/client.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { checked } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import type { InstanceSet } from '../../shared/kubeblocks/apps-kinds.ts';
import {
  type Change,
  changeAt,
  valueDigest,
  valueDigests,
  withChanges,
} from '../../shared/kubeblocks/config/changes.ts';
import type { TemplateRules } from '../../shared/kubeblocks/config/file-rules.ts';
import { isReloadable, planRollout, type RolloutPlan, reloadsAfter } from '../../shared/kubeblocks/config/policy.ts';
import { type Progress, type RecordPhase, revisionRecord } from '../../shared/kubeblocks/config/records.ts';
import { type ConfigUpdate, RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { lastingPart, type Restart, type RolloutState } from '../../shared/kubeblocks/config/rollout-state.ts';
import { ANNOTATION, LABEL } from '../../shared/kubeblocks/names.ts';
import { reviewEdits } from './hand-edits.ts';
import { adoptedRestart } from './restart.ts';

/** Matches no value's digest. */
const SUPERSEDED = 'superseded';

/** The rollout of one ConfigMap: what its pods still lack, and the record of how far that has come. */
export class Job {
  readonly rules: TemplateRules;
  config: RenderedConfig;
  /** The state to write next. */
  state: RolloutState;
  /** Valid changes that no restart under way will bring. */
  readonly outstanding: Change[];
  readonly plan: RolloutPlan;
  /** Invalid hand edits. */
  readonly rejected: Change[];
  /** Whether hand edits joined `state.pending` in this pass. */
  readonly hasNewEdits: boolean;
  readonly #kube: Session;

  constructor(kube: Session, config: RenderedConfig, rules: TemplateRules, instanceSet: InstanceSet | undefined) {
    this.#kube = kube;
    this.config = config;
    this.rules = rules;
    const changes = config.changes(rules);
    const { accepted, rejected, message } = reviewEdits(config, rules, config.unchecked(changes));
    this.rejected = rejected;
    this.hasNewEdits = accepted.length > 0;
    const adopted = config.adopted(rules);
    const state = {
      ...withEdits(config, rules, accepted, adopted?.covers),
      fresh: undefined,
      awaits: undefined,
      adopted: adopted?.hash === config.hash ? { hash: adopted.hash } : undefined,
      restart: config.state.restart ?? adoptedRestart(this, adopted, changes, instanceSet),
      rejected: rejected.length > 0 ? { hash: config.hash, message } : undefined,
    };
    this.outstanding = outstandingChanges(this, state, changes);
    const reloadable = this.outstanding.filter((change) => isReloadable(rules, change));
    this.state = { ...state, restart: state.restart && withoutCover(state.restart, reloadable) };
    this.plan = planRollout(config.template, rules, this.outstanding, state.reloading);
  }

  get policy(): string {
    return (this.plan.restartIds.length === 0 && this.state.restart?.policy) || (this.plan.policy ?? '');
  }

  /** Names this version of the data, and this time of sending it. */
  get delivery(): string {
    return `${this.config.hash}-${this.state.since}`;
  }

  /** The invalid edits that have overwritten a change which some pod may still lack. */
  get obstructions(): Change[] {
    const pending = Object.keys(this.state.pending ?? {});
    return this.rejected.filter(({ ref, key }) =>
      pending.some((other) => (key === undefined ? other.startsWith(ref) : other === ref)),
    );
  }

  async report(phase: RecordPhase, progress: Progress = {}): Promise<void> {
    await this.#write({ record: revisionRecord(phase, { policy: this.policy, ...progress }), state: this.state });
  }

  /**
   * A request can be merged while the engine is refusing an earlier one. Starting again would lose the refusal, and a
   * restart for the newer request would then bring the refused value along.
   */
  async reportRefusal(refusal: NonNullable<RolloutState['refusal']>, progress: Progress): Promise<void> {
    this.state = { ...this.state, refusal };
    try {
      await this.report('FailedAndRetry', progress);
    } catch (error) {
      const object = hasStatus(error, 409) && (await this.#kube.client.get(CONFIG_MAP, this.config.object.metadata));
      const present = object && RenderedConfig.of(checked(CONFIG_MAP, object));
      if (!present || refusal.refs.some((ref) => present.state.pending?.[ref] !== this.state.pending?.[ref]))
        throw error;
      this.config = present;
      this.state = { ...present.state, refusal: { ...refusal, late: true } };
      await this.report('FailedAndRetry', progress);
    }
  }

  /** Records that the pods have the data, but for the edits that were rejected. */
  async finish(progress: Progress = {}): Promise<void> {
    const { config, rules, rejected, state } = this;
    const policy = progress.policy ?? this.policy;
    // KubeBlocks may have accepted a request that the schema forbids. It must not be reported as applied.
    const failure = state.failure ?? (state.adopted && !config.isEditedByHand ? state.rejected?.message : undefined);
    const record = failure
      ? revisionRecord('FailedAndPause', { message: failure })
      : revisionRecord('Finished', { ...progress, policy });
    await this.#write({
      // An edit that gave the pods nothing leaves the account of the last real change in place.
      record: config.hasEnded && !policy ? undefined : record,
      state: lastingPart(state),
      rolledOut: withChanges(rules, config.data, config.rolledOut ?? config.data, rejected),
      labels: { [LABEL.configHash]: config.hash, ...(policy && { [LABEL.lastPolicy]: policy }) },
      annotations: { [ANNOTATION.reconfigurePolicy]: undefined },
    });
  }

  async #write(update: ConfigUpdate): Promise<void> {
    const { config } = this;
    this.config = RenderedConfig.of(
      await this.#kube.update(CONFIG_MAP, config.object, config.updated('rollout', update)),
    );
  }
}

function withEdits(
  { state, isEditedByHand }: RenderedConfig,
  rules: TemplateRules,
  edits: readonly Change[],
  adopted: Readonly<Record<string, string>> = {},
): RolloutState {
  if (edits.length === 0) return state;
  // Unchecked changes under a correct hash label are KubeBlocks' own, left unfinished at a takeover.
  const byHand = edits.filter(({ ref }) => isEditedByHand || adopted[ref] === undefined);
  const handEdits = [...new Set([...(state.handEdits ?? []), ...byHand.map(({ ref }) => ref)])];
  return {
    ...state,
    since: Date.now(),
    pending: { ...state.pending, ...valueDigests(edits) },
    reloading: reloadsAfter(rules, state.reloading, edits),
    handEdits: handEdits.length > 0 ? handEdits : undefined,
    failure: undefined,
  };
}

/** A pod that has restarted is about to be given another value, so the restart no longer vouches for the first. */
function withoutCover(restart: Restart, changes: readonly Change[]): Restart {
  const superseded = changes.flatMap(({ ref }) => (restart.covers[ref] === undefined ? [] : [[ref, SUPERSEDED]]));
  return { ...restart, covers: { ...restart.covers, ...Object.fromEntries(superseded) } };
}

function outstandingChanges({ config, rules, rejected }: Job, state: RolloutState, changes: readonly Change[]) {
  const differing = new Set(changes.map(({ ref }) => ref));
  const covers = state.restart?.covers ?? {};
  // A setting that was changed and changed back shows no difference, yet some pod may hold the value in between.
  const changedBack = Object.keys(state.pending ?? {})
    .filter((ref) => !differing.has(ref) && !differing.has(ref.slice(0, ref.indexOf('/') + 1)))
    .map((ref) => changeAt(rules, config.data, ref))
    .filter(
      (change) => covers[change.ref] !== undefined || (change.key && rules.get(change.file)?.isReloadable(change.key)),
    );
  const invalid = new Set(rejected);
  return [...changes, ...changedBack].filter(
    (change) => !invalid.has(change) && covers[change.ref] !== valueDigest(change),
  );
}

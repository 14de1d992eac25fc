import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import type { Session } from '../../shared/kube/session.ts';
import {
  type Change,
  changeAt,
  valueDigest,
  valueDigests,
  withChanges,
} from '../../shared/kubeblocks/config/changes.ts';
import type { TemplateRules } from '../../shared/kubeblocks/config/file-rules.ts';
import { planRollout, type RolloutPlan } from '../../shared/kubeblocks/config/policy.ts';
import { type Progress, type RecordPhase, revisionRecord } from '../../shared/kubeblocks/config/records.ts';
import { type ConfigUpdate, RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { lastingPart, type RolloutState } from '../../shared/kubeblocks/config/rollout-state.ts';
import { ANNOTATION, LABEL } from '../../shared/kubeblocks/names.ts';
import { reviewEdits } from './hand-edits.ts';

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

  constructor(kube: Session, config: RenderedConfig, rules: TemplateRules) {
    this.#kube = kube;
    this.config = config;
    this.rules = rules;
    const changes = config.changes(rules);
    const { accepted, rejected, message } = reviewEdits(config, rules, config.unchecked(changes));
    this.rejected = rejected;
    this.hasNewEdits = accepted.length > 0;
    this.state = {
      ...withEdits(config, accepted),
      fresh: undefined,
      awaits: undefined,
      rejected: rejected.length > 0 ? { hash: config.hash, message } : undefined,
    };
    this.outstanding = outstandingChanges(this, changes);
    this.plan = planRollout(config.template, rules, this.outstanding);
  }

  get policy(): string {
    return (this.plan.restartIds.length === 0 && this.state.restart?.policy) || (this.plan.policy ?? '');
  }

  /** Names this version of the data, and this time of sending it. */
  get delivery(): string {
    return `${this.config.hash}-${this.state.since}`;
  }

  async report(phase: RecordPhase, progress: Progress = {}): Promise<void> {
    await this.#write({ record: revisionRecord(phase, { policy: this.policy, ...progress }), state: this.state });
  }

  /** Records that the pods have the data, but for the edits that were rejected. */
  async finish(progress: Progress = {}, failure?: string): Promise<void> {
    const { config, rules, rejected } = this;
    const policy = progress.policy ?? this.policy;
    const record = failure
      ? revisionRecord('FailedAndPause', { message: failure })
      : revisionRecord('Finished', { ...progress, policy });
    await this.#write({
      // An edit that gave the pods nothing leaves the account of the last real change in place.
      record: config.hasEnded && !policy ? undefined : record,
      state: lastingPart(this.state),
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

function withEdits({ state, hasEnded, isEditedByHand }: RenderedConfig, edits: readonly Change[]): RolloutState {
  if (edits.length === 0) return state;
  // Unchecked changes under a correct hash label are KubeBlocks' own, left unfinished at a takeover.
  const adopted = state.since === undefined && !hasEnded;
  const byHand = adopted && !isEditedByHand ? [] : edits.map(({ ref }) => ref);
  const handEdits = [...new Set([...(state.handEdits ?? []), ...byHand])];
  return {
    ...state,
    since: Date.now(),
    pending: { ...state.pending, ...valueDigests(edits) },
    adopted: adopted || undefined,
    handEdits: handEdits.length > 0 ? handEdits : undefined,
  };
}

function outstandingChanges({ config, rules, state, rejected }: Job, changes: readonly Change[]): Change[] {
  const differing = new Set(changes.map(({ ref }) => ref));
  const covers = state.restart?.covers ?? {};
  // A setting that was changed and changed back shows no difference, yet some pod may hold the value in between.
  const changedBack = Object.keys(state.pending ?? {})
    .filter((ref) => !differing.has(ref))
    .map((ref) => changeAt(rules, config.data, ref))
    .filter(
      (change) => covers[change.ref] !== undefined || (change.key && rules.get(change.file)?.isReloadable(change.key)),
    );
  const invalid = new Set(rejected);
  return [...changes, ...changedBack].filter(
    (change) => !invalid.has(change) && covers[change.ref] !== valueDigest(change),
  );
}

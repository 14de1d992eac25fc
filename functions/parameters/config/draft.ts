import type { Files } from '../../../shared/kubeblocks/config/changes.ts';
import type { TemplateRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import type { RenderedConfig } from '../../../shared/kubeblocks/config/rendered-config.ts';
import type { RolloutState } from '../../../shared/kubeblocks/config/rollout-state.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import type { Outcome } from '../../../shared/pipeline/outcome.ts';
import type { Baseline } from './baseline.ts';
import type { Drift } from './drift.ts';
import type { Renders } from './renders.ts';

/** What one ConfigMap is to hold. Steps return a new draft, so a step that is refused leaves no trace. */
export interface Draft {
  readonly data: Files;
  /** The item that `data` answers to. It lags behind the spec's while that is refused or waiting. */
  readonly applied: Item;
  /** Undefined at a takeover, until the templates can be read. */
  readonly baseline: Baseline | undefined;
  /** Refs of the settings that a person edited in the ConfigMap. */
  readonly handEdits: readonly string[];
  readonly undo: NonNullable<RolloutState['undo']>;
  /** What changed and why, for events. */
  readonly notes: readonly { reason: string; message: string }[];
}

export type Problem = Extract<Outcome, { kind: 'waiting' | 'refused' }>;

/** One managed template of one component, through one pass. */
export interface ConfigPlan {
  readonly name: string;
  readonly rules: TemplateRules;
  /** The `reRenderResourceTypes` of its files. */
  readonly triggers: ReadonlySet<string>;
  readonly renders: Renders;
  /** Undefined before the first render. */
  live: RenderedConfig | undefined;
  /** `live` as it was before this pass wrote to it. */
  readonly found: RenderedConfig | undefined;
  /** What the ComponentParameter is to hold. */
  item: Item;
  /** Undefined while the first render is not possible. */
  draft: Draft | undefined;
  /** Why the item is not applied. */
  problem?: Problem | undefined;
  /** A request that the spec holds, or was to hold, and that cannot reach the ConfigMap. */
  failedRequest?: { id: string; reason: string } | undefined;
  /** What a fresh render would change, or why there is none. */
  drift?: Drift | Problem | undefined;
  /** Why drift that is to be applied is not. */
  syncProblem?: Problem | undefined;
  /** Set when this pass takes back a change that an engine refused. */
  reverted?: Reversal | undefined;
}

export interface Reversal {
  /** The engine's message. */
  message: string;
  /** Whether a request reports the failure. */
  isRequest: boolean;
}

import * as z from 'zod';

/** On a rendered ConfigMap: what the parameters and rollout functions tell each other. A stored format. */
export const ROLLOUT_STATE = 'sluice.dev/rollout';

const refs = z.array(z.string());
const digestsByRef = z.record(z.string(), z.string());

/** Work in progress, which ends when the ConfigMap's revision does. */
const inFlightSchema = z.object({
  /** When the data last changed, in epoch milliseconds. With the data's hash it names one delivery to the pods. */
  since: z.number().optional(),
  /** Checked changes that some pod may lack. A later change back does not remove one: some pod may have taken it. */
  pending: digestsByRef.optional(),
  /** Those of `pending` that are reloaded even if another change restarts the pods for the same file. */
  reloading: refs.optional(),
  /** The rollout function has not looked at this data yet. */
  fresh: z.literal(true).optional(),
  /**
   * KubeBlocks began to roll out the data of this hash, so its pod labels and restart annotations count.
   * `covers` has that data's changes, until the rollout function has looked for a restart that brings them.
   */
  adopted: z.object({ hash: z.string(), covers: digestsByRef.optional() }).optional(),
  /** The old hashes of sibling templates that are being written too, so that the component restarts only once. */
  awaits: z.record(z.string(), z.string()).optional(),
  /** Written before the workload is patched, so that a crash in between causes no second restart. */
  restart: z
    .object({ policy: z.string(), annotations: z.record(z.string(), z.string()), covers: digestsByRef })
    .optional(),
  /** The engine refused these settings; the parameters function reverts them. `partly` may have taken some. */
  refusal: z
    .object({
      message: z.string(),
      refs,
      partly: z.string().optional(),
      /** The data changed during the calls, so the pods that took these settings bear an earlier hash. */
      late: z.literal(true).optional(),
    })
    .optional(),
  /** These settings were reverted. Pods that were reloaded with one of the `took` hashes need the old values. */
  rollback: z
    .object({
      refs,
      took: z.array(z.string()),
      since: z.number(),
      partly: z.string().optional(),
      /** The refusal came from elsewhere, perhaps between a call to one of these pods and its label. */
      unsure: z.boolean(),
      /** Whether their rollout had ended, or a restart for them had begun. */
      everywhere: z.boolean(),
    })
    .optional(),
  /** A refusal that no request reports, so that the revision must when it ends. */
  failure: z.string().optional(),
});

const lastingSchema = z.object({
  /** Settings that a person edited in the ConfigMap. Neither a trigger nor a sync moves them. */
  handEdits: refs.optional(),
  /** An invalid hand edit, which stays in the file and is kept from the pods. */
  rejected: z.object({ hash: z.string(), message: z.string() }).optional(),
  /** What the last rollback could not reset. */
  notReset: z.string().optional(),
  /** By request and file, a patch that takes the request back. Its presence marks the request as merged. */
  undo: z.record(z.string(), z.record(z.string(), z.string())).optional(),
});

export const storedStateSchema = z.object({
  version: z.literal(1),
  revision: z.string(),
  writer: z.enum(['parameters', 'rollout']),
  ...inFlightSchema.shape,
  ...lastingSchema.shape,
});

export type RolloutState = z.infer<typeof inFlightSchema> & z.infer<typeof lastingSchema>;
export type Restart = NonNullable<RolloutState['restart']>;
export type Rollback = NonNullable<RolloutState['rollback']>;
export type StateWriter = z.infer<typeof storedStateSchema>['writer'];

export function lastingPart({ handEdits, rejected, notReset, undo }: RolloutState): RolloutState {
  return { handEdits, rejected, notReset, undo };
}

import * as z from 'zod';

/** A message names a workload and carries no object bodies. This is a stored format: queues outlive a release. */
export const messageSchema = z.object({
  version: z.literal(1),
  workload: z.string().min(1),
  /** When the bridge saw the earliest change that the message stands for, in epoch milliseconds. */
  changedAt: z.number().optional(),
  /** See `SeenVersions`. Without it, the function reads everything from the API server. */
  seen: z.record(z.string(), z.string()).optional(),
});
export type Message = z.infer<typeof messageSchema>;

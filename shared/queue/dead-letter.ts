import * as z from 'zod';
import { tryParseJson } from '../data/json.ts';
import { shortened } from '../kube/conditions.ts';
import { type Message, messageSchema } from './message.ts';
import type { Delivery, Outgoing } from './queue.ts';

/** What a dead letter carries beside the body. This is a stored format. */
const obituarySchema = z.object({
  messageId: z.string(),
  group: z.string(),
  sentAt: z.number(),
  /** Absent when SQS moved the message, since its count then goes on rising with every listing. */
  attempts: z.number().optional(),
  reason: z.string(),
});
export type Obituary = z.infer<typeof obituarySchema>;

const OBITUARY_ATTRIBUTE = 'sluice.dead-letter';

/**
 * Each letter gets a message group to itself, because a receiver sees only the head of a group. Its body loses `seen`,
 * so that whoever sends it back makes the function read everything anew.
 */
export function deadLetterOf(delivery: Delivery, reason: string, attempts?: number): Outgoing {
  const { id: messageId, group, sentAt } = delivery;
  const workload = workloadOf(delivery);
  const body = workload === undefined ? delivery.body : JSON.stringify({ version: 1, workload } satisfies Message);
  const obituary: Obituary = { messageId, group, sentAt, attempts, reason: shortened(reason) };
  // JSON escapes every other character that SQS refuses.
  const text = JSON.stringify(obituary).replace(/[\ufffe\uffff]/g, '\ufffd');
  // SQS has used the bare message id for deduplication if it moved the message itself.
  return {
    body,
    group: `dead-${messageId}`,
    deduplicationId: `dead-${messageId}`,
    attributes: { [OBITUARY_ATTRIBUTE]: text },
  };
}

/** Undefined when the body is not a message. */
export function workloadOf({ body }: Delivery): string | undefined {
  return messageSchema.safeParse(tryParseJson(body)).data?.workload;
}

export function obituaryOf({ attributes }: Delivery): Obituary | undefined {
  return obituarySchema.safeParse(tryParseJson(attributes[OBITUARY_ATTRIBUTE])).data;
}

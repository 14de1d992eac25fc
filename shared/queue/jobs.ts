import { InputError, messageOf } from '../data/errors.ts';
import { tryParseJson } from '../data/json.ts';
import { conforming } from '../kube/objects.ts';
import type { SeenVersions } from '../kube/session.ts';
import type { SluiceFunction } from '../pipeline/function.ts';
import { isWorkloadOf, parseWorkload } from '../pipeline/workload.ts';
import { type Message, messageSchema } from './message.ts';
import type { Delivery } from './queue.ts';

/** Neighbouring messages for one workload. A function reads present state, so one reconcile answers them all. */
export interface Reconcile {
  deliveries: [Delivery, ...Delivery[]];
  workload: string;
  changedAt: number | undefined;
  seen: SeenVersions | undefined;
}

export interface Malformed {
  deliveries: [Delivery];
  problem: string;
}

export type Job = Reconcile | Malformed;

/** Versions older than this are more likely to cost a write conflict than to save a read. */
const SEEN_TRUSTED_MILLISECONDS = 120_000;

/** What one message group asks for, in order. */
export function jobsOf(target: SluiceFunction, group: readonly Delivery[]): Job[] {
  const jobs: Job[] = [];
  for (const delivery of group) {
    const job = jobOf(target, delivery);
    const last = jobs.at(-1);
    if ('workload' in job && last && 'workload' in last && last.workload === job.workload) {
      last.deliveries.push(delivery);
      last.changedAt ??= job.changedAt;
      // A message without versions asks for everything to be read, and a later one does not take that back.
      last.seen &&= job.seen;
    } else jobs.push(job);
  }
  return jobs;
}

function jobOf(target: SluiceFunction, delivery: Delivery): Job {
  try {
    const { workload, changedAt, seen } = parseMessage(target, delivery);
    const trusted = delivery.receives === 1 && Date.now() - delivery.sentAt < SEEN_TRUSTED_MILLISECONDS;
    return { deliveries: [delivery], workload, changedAt, seen: trusted ? seen : undefined };
  } catch (error) {
    return { deliveries: [delivery], problem: messageOf(error) };
  }
}

/** Errors quote nothing of the body, since nobody knows what a stranger's message holds. */
function parseMessage({ name, subjects }: SluiceFunction, { id, body }: Delivery): Message {
  const place = `message ${id} on the ${name} queue`;
  const json = tryParseJson(body);
  if (json === undefined) throw new InputError(`${place}: the body is not JSON`);
  const message = conforming(messageSchema, json, place);
  const workload = parseWorkload(message.workload);
  const subject = subjects.find((kind) => isWorkloadOf(workload, kind));
  if (!subject || message.workload.split('/').length < (subject.namespaced ? 3 : 2)) {
    const forms = subjects.map(({ kind, namespaced }) => `${kind.toLowerCase()}/${namespaced ? 'NAMESPACE/' : ''}NAME`);
    throw new InputError(`${place}: workload: expected ${forms.join(' or ')}`);
  }
  return message;
}

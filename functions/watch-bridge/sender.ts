import { randomUUID } from 'node:crypto';
import { GetQueueAttributesCommand, SendMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { digestOf } from '../../shared/data/digest.ts';
import { messageOf } from '../../shared/data/errors.ts';
import { withDeadline } from '../../shared/queue/deadline.ts';
import type { Message } from '../../shared/queue/message.ts';
import type { BridgeLog } from './options.ts';
import { backoff, pause } from './waiting.ts';

export interface SenderOptions {
  sqs: SQSClient;
  url: string;
  log: BridgeLog;
  onSent(messages: number): void;
}

/** Ten of these fit the 1 MiB that SQS allows a batch. */
const LARGEST_BODY_BYTES = 96 * 1024;
const CALL_DEADLINE_MS = 10_000;
const MOST_ENTRY_FAILURES = 4;

/** One queue's side of SQS. */
export class Sender {
  readonly #options: SenderOptions;
  #down = false;
  #depthUnknown = false;

  constructor(options: SenderOptions) {
    this.#options = options;
  }

  /** Tries for as long as the queue is down. Returns the messages that a working queue would not take. */
  async send(messages: Message[], signal: AbortSignal): Promise<Message[]> {
    // SQS swallows a repeated id, so each send has its own, and keeps it in case a reply was merely lost.
    let unsent = messages.map((message) => ({ message, id: randomUUID() }));
    for (let attempt = 1, entryFailures = 0; !signal.aborted; attempt++) {
      // By now `seen` is getting old, and it may be what the queue objects to.
      const accepted = await this.#sendOnce(unsent, attempt <= 2, signal);
      unsent = unsent.filter(({ id }) => !accepted?.has(id));
      if (unsent.length === 0 || (accepted && ++entryFailures >= MOST_ENTRY_FAILURES)) break;
      await pause(backoff(attempt, 50, 2000), signal);
    }
    return unsent.map(({ message }) => message);
  }

  /** How many messages wait to be received. A queue that will not say counts as empty, so that sending goes on. */
  async depth(signal: AbortSignal): Promise<number> {
    const { sqs, url, log } = this.#options;
    const command = new GetQueueAttributesCommand({ QueueUrl: url, AttributeNames: ['ApproximateNumberOfMessages'] });
    try {
      const reply = await withDeadline(CALL_DEADLINE_MS, (abortSignal) => sqs.send(command, { abortSignal }), signal);
      this.#depthUnknown = false;
      return Number(reply.Attributes?.ApproximateNumberOfMessages) || 0;
    } catch (error) {
      if (!this.#depthUnknown && !signal.aborted) {
        log.warn({ queue: url, reason: messageOf(error) }, "cannot read the queue's depth; sending unpaced");
      }
      this.#depthUnknown = true;
      return 0;
    }
  }

  /** The ids that the queue took, or undefined if the call failed as a whole. */
  async #sendOnce(entries: { message: Message; id: string }[], withSeen: boolean, signal: AbortSignal) {
    const { sqs, url, log, onSent } = this.#options;
    const command = new SendMessageBatchCommand({
      QueueUrl: url,
      Entries: entries.map(({ message, id }) => ({
        Id: id,
        MessageDeduplicationId: id,
        MessageGroupId: groupId(message.workload),
        MessageBody: bodyOf(message, withSeen),
      })),
    });
    try {
      const reply = await withDeadline(CALL_DEADLINE_MS, (abortSignal) => sqs.send(command, { abortSignal }), signal);
      const { Successful = [], Failed = [] } = reply;
      if (this.#down) log.info({ queue: url }, 'the queue takes messages again');
      this.#down = false;
      for (const { Id, Code, Message: reason } of Failed) {
        const workload = entries.find(({ id }) => id === Id)?.message.workload;
        log.warn({ queue: url, workload, code: Code, reason }, 'the queue refused a message; trying again');
      }
      onSent(Successful.length);
      return new Set(Successful.map(({ Id }) => Id));
    } catch (error) {
      if (!this.#down && !signal.aborted) {
        log.error({ queue: url, reason: messageOf(error) }, 'cannot send; holding changes until the queue is back');
        this.#down = true;
      }
      return undefined;
    }
  }
}

/** At most 128 ASCII characters, whatever the key: a part to read, and a hash of the whole. */
function groupId(workload: string): string {
  return `${workload.slice(0, 100).replace(/[^\w./-]/g, '_')}#${digestOf(workload)}`;
}

function bodyOf(message: Message, withSeen: boolean): string {
  const body = withSeen ? JSON.stringify(message) : undefined;
  return body && Buffer.byteLength(body) <= LARGEST_BODY_BYTES ? body : JSON.stringify({ ...message, seen: undefined });
}

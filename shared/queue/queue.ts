import {
  type BatchResultErrorEntry,
  ChangeMessageVisibilityBatchCommand,
  DeleteMessageBatchCommand,
  GetQueueAttributesCommand,
  type QueueAttributeName,
  type Message as ReceivedMessage,
  ReceiveMessageCommand,
  SendMessageCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import * as z from 'zod';
import { InputError, messageOf } from '../data/errors.ts';
import { tryParseJson } from '../data/json.ts';
import type { QueueAddress } from './address.ts';
import { BATCH_SIZE } from './attributes.ts';
import { createSqsClient } from './sqs-client.ts';

/** One receive of a message. */
export interface Delivery {
  id: string;
  receipt: string;
  body: string;
  group: string;
  /** This one included. */
  receives: number;
  /** Epoch milliseconds. */
  sentAt: number;
  firstReceivedAt: number;
  attributes: Readonly<Record<string, string>>;
}

export interface Outgoing {
  body: string;
  group: string;
  deduplicationId: string;
  attributes?: Readonly<Record<string, string>>;
}

export interface QueueDepths {
  /** Messages that wait, are being handled or are backing off. */
  messages: number;
  deadLetters: number;
}

type Receipt = Pick<Delivery, 'receipt'>;

const redrivePolicySchema = z.object({ deadLetterTargetArn: z.string() });

/** The SQS calls that Sluice makes on one FIFO queue. Every error names the queue. */
export class Queue {
  readonly address: QueueAddress;
  readonly #client: SQSClient;
  readonly #closed: AbortSignal | undefined;
  #deadLetters: Queue | undefined;

  constructor(address: QueueAddress, closed?: AbortSignal) {
    this.address = address;
    this.#closed = closed;
    this.#client = createSqsClient(address, closed);
  }

  /** Up to a batch, hidden from other receivers for `holdSeconds`. */
  async receive(waitSeconds: number, holdSeconds: number, most = BATCH_SIZE): Promise<Delivery[]> {
    const command = new ReceiveMessageCommand({
      QueueUrl: this.address.url,
      MaxNumberOfMessages: most,
      WaitTimeSeconds: waitSeconds,
      VisibilityTimeout: holdSeconds,
      MessageSystemAttributeNames: ['All'],
      MessageAttributeNames: ['All'],
    });
    const { Messages = [] } = await this.#named('receive from', this.#client.send(command));
    return Messages.map(deliveryOf);
  }

  async send({ body, group, deduplicationId, attributes = {} }: Outgoing): Promise<void> {
    const command = new SendMessageCommand({
      QueueUrl: this.address.url,
      MessageBody: body,
      MessageGroupId: group,
      MessageDeduplicationId: deduplicationId,
      MessageAttributes: Object.fromEntries(
        Object.entries(attributes).map(([name, StringValue]) => [name, { DataType: 'String', StringValue }]),
      ),
    });
    await this.#named('send to', this.#client.send(command));
  }

  remove(deliveries: readonly Receipt[]): Promise<void> {
    return this.#inBatches('delete from', deliveries, (Entries) =>
      this.#client.send(new DeleteMessageBatchCommand({ QueueUrl: this.address.url, Entries })),
    );
  }

  /** Hides the messages for `seconds` from now. Zero hands them back. */
  hide(deliveries: readonly Receipt[], seconds: number): Promise<void> {
    return this.#inBatches('change visibility in', deliveries, (entries) => {
      const Entries = entries.map((entry) => ({ ...entry, VisibilityTimeout: seconds }));
      return this.#client.send(new ChangeMessageVisibilityBatchCommand({ QueueUrl: this.address.url, Entries }));
    });
  }

  /** Hidden messages included. SQS's figure can lag by a minute. */
  async depth(): Promise<number> {
    const counts = await this.#attributes('ApproximateNumberOfMessages', 'ApproximateNumberOfMessagesNotVisible');
    return Number(counts.ApproximateNumberOfMessages) + Number(counts.ApproximateNumberOfMessagesNotVisible);
  }

  async depths(): Promise<QueueDepths> {
    const [messages, deadLetters] = await Promise.all([
      this.depth(),
      this.deadLetters().then((queue) => queue.depth()),
    ]);
    return { messages, deadLetters };
  }

  /** The queue that the redrive policy names. SQS keeps it in the same account and region. */
  async deadLetters(): Promise<Queue> {
    if (this.#deadLetters) return this.#deadLetters;
    const policy = redrivePolicySchema.safeParse(tryParseJson((await this.#attributes('RedrivePolicy')).RedrivePolicy));
    if (!policy.success)
      throw new InputError(`${this.address.url} has no redrive policy to name its dead-letter queue`);
    const name = policy.data.deadLetterTargetArn.replace(/^.*:/, '');
    this.#deadLetters ??= new Queue({ ...this.address, url: this.address.url.replace(/[^/]+$/, name) }, this.#closed);
    return this.#deadLetters;
  }

  async #attributes(...AttributeNames: QueueAttributeName[]) {
    const command = new GetQueueAttributesCommand({ QueueUrl: this.address.url, AttributeNames });
    return (await this.#named('read the attributes of', this.#client.send(command))).Attributes ?? {};
  }

  /** Tries every batch before it throws. A reply of 200 can hold failed entries. */
  async #inBatches(
    action: string,
    deliveries: readonly Receipt[],
    call: (entries: { Id: string; ReceiptHandle: string }[]) => Promise<{ Failed?: BatchResultErrorEntry[] }>,
  ): Promise<void> {
    const entries = deliveries.map(({ receipt }, index) => ({ Id: String(index), ReceiptHandle: receipt }));
    let failure: BatchResultErrorEntry | undefined;
    for (let start = 0; start < entries.length; start += BATCH_SIZE) {
      const { Failed } = await this.#named(action, call(entries.slice(start, start + BATCH_SIZE)));
      failure ??= Failed?.[0];
    }
    if (failure) throw this.#error(action, `${failure.Code}: ${failure.Message}`);
  }

  async #named<T>(action: string, call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      throw this.#error(action, error instanceof AggregateError ? error.errors[0] : error);
    }
  }

  #error(action: string, cause: unknown): Error {
    return new Error(`cannot ${action} ${this.address.url}: ${messageOf(cause)}`, { cause });
  }
}

function deliveryOf(message: ReceivedMessage): Delivery {
  const { MessageId = '', ReceiptHandle = '', Body = '', Attributes = {}, MessageAttributes = {} } = message;
  return {
    id: MessageId,
    receipt: ReceiptHandle,
    body: Body,
    group: Attributes.MessageGroupId ?? MessageId,
    receives: Number(Attributes.ApproximateReceiveCount),
    sentAt: Number(Attributes.SentTimestamp),
    firstReceivedAt: Number(Attributes.ApproximateFirstReceiveTimestamp),
    attributes: Object.fromEntries(
      Object.entries(MessageAttributes).map(([name, { StringValue = '' }]) => [name, StringValue]),
    ),
  };
}

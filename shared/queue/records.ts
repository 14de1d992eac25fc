import type { SQSRecord } from 'aws-lambda';
import type { Delivery, Queue } from './queue.ts';

/** A delivery as Lambda's event source would present it. */
export function recordOf(delivery: Delivery, { address }: Queue): SQSRecord {
  const [account, name] = address.url.split('/').slice(-2);
  return {
    messageId: delivery.id,
    receiptHandle: delivery.receipt,
    body: delivery.body,
    attributes: {
      MessageGroupId: delivery.group,
      ApproximateReceiveCount: String(delivery.receives),
      SentTimestamp: String(delivery.sentAt),
      ApproximateFirstReceiveTimestamp: String(delivery.firstReceivedAt),
      SenderId: '',
    },
    messageAttributes: {},
    md5OfBody: '',
    eventSource: 'aws:sqs',
    eventSourceARN: `arn:aws:sqs:${address.region}:${account}:${name}`,
    awsRegion: address.region,
  };
}

export function deliveryOfRecord({ messageId, receiptHandle, body, attributes }: SQSRecord): Delivery {
  return {
    id: messageId,
    receipt: receiptHandle,
    body,
    group: attributes.MessageGroupId ?? messageId,
    receives: Number(attributes.ApproximateReceiveCount),
    sentAt: Number(attributes.SentTimestamp),
    firstReceivedAt: Number(attributes.ApproximateFirstReceiveTimestamp),
    attributes: {},
  };
}

/** The deliveries of each message group, in the order received. */
export function byGroup(deliveries: readonly Delivery[]): Map<string, Delivery[]> {
  const groups = new Map<string, Delivery[]>();
  for (const delivery of deliveries) groups.set(delivery.group, [...(groups.get(delivery.group) ?? []), delivery]);
  return groups;
}

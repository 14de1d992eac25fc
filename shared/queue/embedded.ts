import { CreateQueueCommand, GetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { buildApp } from 'fauxqs';
import type { FunctionName } from '../pipeline/function.ts';
import { ANY_REGION, type QueueAddress, type QueueAddresses } from './address.ts';
import { DEAD_LETTER_QUEUE_ATTRIBUTES, queueAttributes } from './attributes.ts';
import { createSqsClient } from './sqs-client.ts';

/** An SQS server in this process, on a free loopback port, with the queues of the given functions. */
export async function startEmbeddedQueues(names: readonly FunctionName[]): Promise<QueueAddresses> {
  const app = buildApp({ logger: false });
  const endpoint = await app.listen({ host: '127.0.0.1', port: 0 });
  // It lasts as long as the process has other work.
  app.server.unref();
  const server = { endpoint, region: ANY_REGION, embedded: true };
  const created = names.map(async (name) => [name, await createQueues(server, `sluice-${name}`)] as const);
  return new Map(await Promise.all(created));
}

/** Creates a queue and its dead-letter queue, as the CloudFormation template does. */
export async function createQueues(server: Omit<QueueAddress, 'url'>, stem: string): Promise<QueueAddress> {
  const client = createSqsClient(server);
  const create = (QueueName: string, Attributes: Record<string, string>) =>
    client.send(new CreateQueueCommand({ QueueName, Attributes }));
  const { QueueUrl } = await create(`${stem}-dead-letters.fifo`, DEAD_LETTER_QUEUE_ATTRIBUTES);
  const { Attributes } = await client.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }));
  const { QueueUrl: url = '' } = await create(`${stem}.fifo`, queueAttributes(Attributes?.QueueArn ?? ''));
  client.destroy();
  return { ...server, url };
}

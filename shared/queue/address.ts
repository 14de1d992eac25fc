import * as z from 'zod';
import { InputError } from '../data/errors.ts';
import type { FunctionName } from '../pipeline/function.ts';
import type { Environment } from '../pipeline/settings.ts';
import { queueUrlVariable } from './attributes.ts';

export const queueAddressSchema = z.object({
  url: z.string(),
  endpoint: z.string(),
  region: z.string(),
  /** Served by a `sluice run`, which takes any credentials. */
  embedded: z.boolean(),
});
export type QueueAddress = z.infer<typeof queueAddressSchema>;
export type QueueAddresses = ReadonlyMap<FunctionName, QueueAddress>;

/** For servers other than AWS, which need a region in the signature and accept any. */
export const ANY_REGION = 'us-east-1';

/** `place` is the flag or variable that gave the URL. */
export function parseQueueUrl(url: string, place: string, environment: Environment): QueueAddress {
  if (!/^https?:\/\/\S+\/[\w-]+\.fifo$/.test(url) || !URL.canParse(url)) {
    throw new InputError(
      `${place}: expected the URL of a FIFO queue, such as https://sqs.REGION.amazonaws.com/ACCOUNT/NAME.fifo`,
    );
  }
  const { origin, hostname } = new URL(url);
  const named = /(?:^|\.)([a-z]+(?:-[a-z]+)+-\d+)\./.exec(hostname)?.[1];
  return {
    url,
    endpoint: environment.AWS_ENDPOINT_URL_SQS || environment.AWS_ENDPOINT_URL || origin,
    region: named ?? (environment.AWS_REGION || ANY_REGION),
    embedded: false,
  };
}

export function addressFromEnvironment(name: FunctionName, environment: Environment): QueueAddress | undefined {
  const variable = queueUrlVariable(name);
  const url = environment[variable];
  return url ? parseQueueUrl(url, variable, environment) : undefined;
}

import type { MiddlewareObj } from '@middy/core';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { InputError } from '../data/errors.ts';
import { connect } from '../kube/connect.ts';
import { EmbeddedMetrics } from '../observe/embedded-metrics.ts';
import { configureLog } from '../observe/log.ts';
import { sendMetricsTo } from '../observe/metrics.ts';
import type { FunctionName, SluiceFunction } from '../pipeline/function.ts';
import type { Environment } from '../pipeline/settings.ts';
import { addressFromEnvironment } from './address.ts';
import { queueUrlVariable } from './attributes.ts';
import { Batch } from './batch.ts';
import type { Handler, HandlerContext, Host } from './host.ts';
import type { Queue } from './queue.ts';
import { deliveryOfRecord } from './records.ts';
import { retrySettings } from './retry-policy.ts';

/**
 * A batch keeps its own deadline. Middy's comes too late to report on each message, and aborts one signal that all the
 * calls in a process share.
 */
export const OWN_DEADLINE = { timeoutEarlyInMillis: 0 };

export function reconcileBatch(target: SluiceFunction): Handler {
  return async ({ Records }, context) => {
    if (!context.host) throw new Error(`the ${target.name} handler has no host`);
    const batch = new Batch(target, context.host, context.getRemainingTimeInMillis());
    const unfinished = await batch.handle(Records.map(deliveryOfRecord));
    return { batchItemFailures: unfinished.map(({ id }) => ({ itemIdentifier: id })) };
  };
}

/** Gives a call that comes with no host one made from the environment, and prints its metrics for CloudWatch. */
export function lambdaHost(): MiddlewareObj<SQSEvent, SQSBatchResponse, Error, HandlerContext> {
  const metrics = new EmbeddedMetrics();
  let host: Host | undefined;
  return {
    async before({ context }) {
      if (context.host) return;
      sendMetricsTo(metrics.record);
      host ??= await hostFrom(process.env);
      context.host = host;
    },
    after: () => metrics.flush(),
    onError: () => metrics.flush(),
  };
}

async function hostFrom(variables: Environment): Promise<Host> {
  const environment = { ...variables };
  configureLog(environment);
  retrySettings(environment);
  const { client } = await connect({ environment });
  let queue: Promise<Queue> | undefined;
  return { client, environment, queue: (name) => (queue ??= openQueue(name, environment)) };
}

/** The SDK is the largest part of a bundle, and a call in which nothing fails does not need it. */
async function openQueue(name: FunctionName, environment: Environment): Promise<Queue> {
  const address = addressFromEnvironment(name, environment);
  if (!address) throw new InputError(`${queueUrlVariable(name)} is not set`);
  return new (await import('./queue.ts')).Queue(address);
}

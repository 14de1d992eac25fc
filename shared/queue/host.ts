import type { Context, SQSBatchResponse, SQSEvent } from 'aws-lambda';
import type { KubeClient } from '../kube/client.ts';
import type { FunctionName } from '../pipeline/function.ts';
import type { Environment } from '../pipeline/settings.ts';
import type { Queue } from './queue.ts';

/** What a handler needs from the process that it runs in. */
export interface Host {
  client: KubeClient;
  environment: Environment;
  /** Asked for only when a message has failed. */
  queue(name: FunctionName): Promise<Queue>;
}

/** `sluice run` brings its host along; on Lambda, middleware adds one. */
export interface HandlerContext extends Context {
  host?: Host;
}

export type Handler = (event: SQSEvent, context: HandlerContext) => Promise<SQSBatchResponse>;

import middy from '@middy/core';
import { lambdaHost, OWN_DEADLINE, reconcileBatch } from '../../shared/queue/handler.ts';
import { rollout } from './reconcile.ts';

export const handler = middy(OWN_DEADLINE).use(lambdaHost()).handler(reconcileBatch(rollout));

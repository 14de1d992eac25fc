import { messageOf } from '../data/errors.ts';
import { log } from '../observe/log.ts';
import { measure } from '../observe/metrics.ts';
import type { FunctionName } from '../pipeline/function.ts';

export function reportQueueError(name: FunctionName, error: unknown): void {
  measure('queue_errors_total', { function: name });
  log.warn({ function: name, reason: messageOf(error) }, 'A call to the queue failed');
}

import type { FunctionName } from '../pipeline/function.ts';

/** The time that a function has for one batch, on Lambda and under `sluice run` alike. */
export const FUNCTION_TIMEOUT_SECONDS = 60;
/** AWS asks for six times the function's timeout. */
const VISIBILITY_TIMEOUT_SECONDS = 6 * FUNCTION_TIMEOUT_SECONDS;
/**
 * Handlers move a failing message to dead letters themselves, far sooner. This is the backstop for one that kills its
 * process, and is high because every receive during an outage of the API server counts towards it.
 */
export const MAX_RECEIVE_COUNT = 100;
const RETENTION_SECONDS = 4 * 24 * 3600;
const DEAD_LETTER_RETENTION_SECONDS = 14 * 24 * 3600;
/** SQS's limit for every batch call, and Lambda's for a FIFO queue. */
export const BATCH_SIZE = 10;

/**
 * How many workloads each function handles at once in one process. A few keep a thread busy, and more only make a
 * request wait behind them. A rollout mostly waits for pods.
 */
export const DEFAULT_CONCURRENCY: Readonly<Record<FunctionName, number>> = {
  parameters: 6,
  sidecar: 3,
  rollout: 32,
  addon: 4,
};

const HIGH_THROUGHPUT_FIFO = {
  FifoQueue: 'true',
  DeduplicationScope: 'messageGroup',
  FifoThroughputLimit: 'perMessageGroupId',
} as const;

export const DEAD_LETTER_QUEUE_ATTRIBUTES = {
  ...HIGH_THROUGHPUT_FIFO,
  MessageRetentionPeriod: String(DEAD_LETTER_RETENTION_SECONDS),
};

export function queueAttributes(deadLetterTargetArn: string): Record<string, string> {
  return {
    ...HIGH_THROUGHPUT_FIFO,
    VisibilityTimeout: String(VISIBILITY_TIMEOUT_SECONDS),
    MessageRetentionPeriod: String(RETENTION_SECONDS),
    RedrivePolicy: JSON.stringify({ deadLetterTargetArn, maxReceiveCount: MAX_RECEIVE_COUNT }),
  };
}

/** The environment variable that holds the URL of a function's queue. */
export function queueUrlVariable(name: FunctionName): string {
  return `SLUICE_${name.toUpperCase()}_QUEUE_URL`;
}

export interface MetricDefinition {
  /** A histogram is of seconds. */
  type: 'counter' | 'gauge' | 'histogram';
  labels: readonly string[];
  help: string;
}

/** Every metric, under its Prometheus name without the `sluice_` prefix. */
export const METRICS = {
  outcomes_total: { type: 'counter', labels: ['function', 'outcome'], help: 'Reconciles, by how they ended' },
  reconcile_duration_seconds: { type: 'histogram', labels: ['function'], help: 'Time that one reconcile took' },
  event_to_done_seconds: {
    type: 'histogram',
    labels: ['function'],
    help: 'Time from the bridge seeing a change to the function having done with it',
  },
  dead_lettered_total: { type: 'counter', labels: ['function'], help: 'Messages moved to the dead-letter queue' },
  queue_depth: { type: 'gauge', labels: ['function'], help: 'Messages that wait or are being handled' },
  dead_letters: { type: 'gauge', labels: ['function'], help: 'Messages in the dead-letter queue' },
  queue_errors_total: { type: 'counter', labels: ['function'], help: 'Calls to SQS that failed' },
  messages_sent_total: { type: 'counter', labels: ['function'], help: 'Messages that the bridge has sent' },
  watch_restarts_total: { type: 'counter', labels: ['resource', 'reason'], help: 'Watches that had to start again' },
  bridge_backlog: { type: 'gauge', labels: ['function'], help: 'Workloads that wait in the bridge for their turn' },
  bridge_leader: { type: 'gauge', labels: [], help: '1 while this bridge holds the Lease, else 0' },
} as const satisfies Record<string, MetricDefinition>;

export type MetricName = keyof typeof METRICS;
export type MetricSink = (name: MetricName, labels: Readonly<Record<string, string>>, value: number) => void;

let sink: MetricSink | undefined;

/** Until a host says where measurements go, they are dropped. */
export function sendMetricsTo(chosen: MetricSink): void {
  sink = chosen;
}

/** Adds to a counter, sets a gauge or gives a histogram a sample: `measure('watch_restarts_total', { resource, reason })`. */
export function measure<Name extends MetricName>(
  name: Name,
  labels: Readonly<Record<(typeof METRICS)[Name]['labels'][number], string>>,
  value = 1,
): void {
  sink?.(name, labels, value);
}

import { METRICS, type MetricName, type MetricSink } from './metrics.ts';

interface Series {
  name: MetricName;
  labels: Readonly<Record<string, string>>;
  values: number[];
}

/** Collects one call's measurements and prints them in CloudWatch's embedded metric format. */
export class EmbeddedMetrics {
  readonly #series = new Map<string, Series>();

  readonly record: MetricSink = (name, labels, value) => {
    const key = JSON.stringify([name, labels]);
    const series = this.#series.get(key) ?? { name, labels, values: [] };
    series.values.push(value);
    this.#series.set(key, series);
  };

  /** CloudWatch takes 100 values in a series, and a batch of ten messages gives ten at most. */
  flush(): void {
    for (const { name, labels, values } of this.#series.values()) {
      const metric = { Name: name, Unit: METRICS[name].type === 'histogram' ? 'Seconds' : 'Count' };
      const directive = { Namespace: 'Sluice', Dimensions: [Object.keys(labels)], Metrics: [metric] };
      const document = { _aws: { Timestamp: Date.now(), CloudWatchMetrics: [directive] }, ...labels, [name]: values };
      // Not through `console`, to whose lines Lambda adds a prefix.
      process.stdout.write(`${JSON.stringify(document)}\n`);
    }
    this.#series.clear();
  }
}

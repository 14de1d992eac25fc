import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { METRICS, type MetricDefinition, sendMetricsTo } from './metrics.ts';

export interface MonitorOptions {
  host: string;
  port: number;
  /** What keeps the process from working just now. None means ready. */
  problems(): string[];
  /** Takes the measurements that are worth taking only for a scrape. */
  beforeScrape(): Promise<void>;
}

type Recorder = (labels: Record<string, string>, value: number) => void;

const BUCKET_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];

/** Serves `/metrics`, `/healthz` and `/readyz`, takes all measurements from now on, and gives its URL. */
export async function startMonitor({ host, port, problems, beforeScrape }: MonitorOptions): Promise<string> {
  const registry = new Registry();
  const recorders = new Map(Object.entries(METRICS).map(([name, metric]) => [name, register(registry, name, metric)]));
  sendMetricsTo((name, labels, value) => recorders.get(name)?.(labels, value));

  const server = createServer(async (request, response) => {
    const reply = (status: number, text: string, type = 'text/plain; charset=utf-8') =>
      response.writeHead(status, { 'content-type': type }).end(text);
    switch (request.url?.split('?')[0]) {
      case '/healthz':
        return reply(200, 'ok\n');
      case '/readyz': {
        const found = problems();
        return found.length === 0 ? reply(200, 'ok\n') : reply(503, `${found.join('\n')}\n`);
      }
      case '/metrics':
        await beforeScrape();
        return reply(200, await registry.metrics(), registry.contentType);
      default:
        return reply(404, 'try /metrics, /healthz or /readyz\n');
    }
  });
  await once(server.listen(port, host).unref(), 'listening');
  return `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}

function register(registry: Registry, name: string, { type, labels, help }: MetricDefinition): Recorder {
  const options = { name: `sluice_${name}`, help, labelNames: labels, registers: [registry] };
  if (type === 'counter') {
    const counter = new Counter(options);
    return (labels, value) => counter.inc(labels, value);
  }
  if (type === 'gauge') {
    const gauge = new Gauge(options);
    return (labels, value) => gauge.set(labels, value);
  }
  const histogram = new Histogram({ ...options, buckets: BUCKET_SECONDS });
  return (labels, value) => histogram.observe(labels, value);
}

import { randomUUID } from 'node:crypto';
import middy from '@middy/core';
import { buildApp } from 'fauxqs';
import { endProcess, eventually, freePort, spawnBound } from '../../infra/local/processes.ts';
import { toolPath } from '../../infra/local/tools.ts';
import { CONFIG_MAP, EVENT } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { configureLog } from '../../shared/observe/log.ts';
import type { SluiceFunction } from '../../shared/pipeline/function.ts';
import { lambdaHost, OWN_DEADLINE, reconcileBatch } from '../../shared/queue/handler.ts';
import type { Queue } from '../../shared/queue/queue.ts';

configureLog({ SLUICE_LOG_LEVEL: 'silent' });
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_EC2_METADATA_DISABLED: 'true',
});
delete process.env.AWS_PROFILE;

export interface SqsServer {
  endpoint: string;
  stop(): Promise<unknown>;
}

export async function startFauxqs(port = 0): Promise<SqsServer> {
  const app = buildApp({ logger: false });
  return { endpoint: await app.listen({ host: '127.0.0.1', port }), stop: () => app.close() };
}

export async function startMoto(): Promise<SqsServer> {
  const program = await toolPath('moto_server');
  const port = await freePort();
  const child = spawnBound(program, ['-H', '127.0.0.1', '-p', String(port)], { stdio: 'ignore' });
  const endpoint = `http://127.0.0.1:${port}`;
  await eventually(() => fetch(`${endpoint}/moto-api/`), { timeout: 90_000, interval: 200 });
  return { endpoint, stop: () => endProcess(child, 'SIGKILL') };
}

/** A handler wired as the real ones are, whose workloads stand for ConfigMaps. */
export function handlerOf(reconcile: SluiceFunction['reconcile']) {
  const target: SluiceFunction = { name: 'parameters', subjects: [CONFIG_MAP], reconcile };
  return middy(OWN_DEADLINE).use(lambdaHost()).handler(reconcileBatch(target));
}

export function bodyOf(name: string, fields: object = {}): string {
  return JSON.stringify({ version: 1, workload: `configmap/shop/${name}`, ...fields });
}

export function send(queue: Queue, group: string, body = bodyOf(group)): Promise<void> {
  return queue.send({ body, group, deduplicationId: randomUUID() });
}

export function clientWith(...names: string[]): MemoryClient {
  const client = new MemoryClient();
  for (const name of names) client.seed({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'shop', name } });
  return client;
}

export async function eventsOf(client: MemoryClient): Promise<string[]> {
  return (await client.list(EVENT)).map(
    (event: any) => `${event.involvedObject.name} ${event.reason}: ${event.message}`,
  );
}

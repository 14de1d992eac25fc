import { randomUUID } from 'node:crypto';
import { createServer, type Server } from 'node:net';
import { hostname } from 'node:os';

/**
 * A name to hold a Lease under: `host_port_random`. The process keeps that loopback port bound while it lives, which
 * tells its successor on the same host or pod that it has died. A process id could not: containers all have the same.
 */
export async function claimIdentity(): Promise<{ identity: string; release(): void }> {
  const server = await bind(0);
  const address = server?.address();
  const port = typeof address === 'object' && address ? address.port : 0;
  return { identity: `${hostname()}_${port}_${randomUUID().slice(0, 8)}`, release: () => server?.close() };
}

/** Whether the holder ran on this host and has let go of its port. */
export async function isDeadNeighbour(holder: string): Promise<boolean> {
  const [, host, port] = /^(.*)_([1-9]\d{0,4})_\w+$/.exec(holder) ?? [];
  const server = host === hostname() && Number(port) < 2 ** 16 ? await bind(Number(port)) : undefined;
  server?.close();
  return server !== undefined;
}

function bind(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.on('error', () => resolve(undefined)).listen(port, '127.0.0.1', () => resolve(server));
  });
}

import { once } from 'node:events';
import { Agent, createServer, type IncomingMessage, request as plainRequest, type ServerResponse } from 'node:http';
import { request as secureRequest } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { HttpClient } from '../../shared/kube/http-client.ts';
import { POOLING } from '../../shared/kube/transport.ts';

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** An interceptor may rewrite it. */
  url: string;
  body: string;
  /** Passes the request on. With `false`, the server gets it but its reply is lost. */
  forward(reply?: boolean): void;
}

/** A plain HTTP proxy on loopback that records requests, and breaks them as a test says. */
export async function startFaultProxy(upstream: string, ca?: string) {
  const watches = new Map<ServerResponse, IncomingMessage>();
  const server = createServer(async (request, response) => {
    const body = (await buffer(request).catch(() => '')).toString();
    const { url = '', method, headers } = request;
    function forward(reply = true) {
      const send = upstream.startsWith('https') ? secureRequest : plainRequest;
      const outgoing = send(upstream + exchange.url, {
        method,
        headers: { ...headers, host: new URL(upstream).host },
        ca,
      });
      outgoing.on('error', () => response.destroy()).end(body);
      outgoing.on('response', (incoming) => {
        incoming.on('error', () => response.destroy());
        response.on('close', () => watches.delete(response) && incoming.destroy());
        if (!reply) return response.destroy();
        if (url.includes('watch=true')) watches.set(response, incoming);
        response.writeHead(incoming.statusCode!, incoming.headers).flushHeaders();
        incoming.pipe(response);
      });
    }
    const exchange = { request, response, url, body, forward };
    proxy.seen.push(exchange);
    if (!proxy.intercept?.(exchange)) forward();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    seen: [] as Exchange[],
    /** Returns something true if it has dealt with the request. */
    intercept: undefined as ((exchange: Exchange) => unknown) | undefined,
    /** The open watches stay open and pass on nothing more. */
    silenceWatches() {
      for (const [response, incoming] of watches) incoming.unpipe(response);
    },
    endWatches(lastEvent?: object) {
      proxy.silenceWatches();
      for (const response of watches.keys()) response.end(lastEvent ? `${JSON.stringify(lastEvent)}\n` : '');
    },
    client(token: string) {
      const credentials = { agent: new Agent(POOLING), headers: { authorization: `Bearer ${token}` } };
      return new HttpClient({ server: proxy.url, authenticate: async () => ({ ...credentials, expiresAt: Infinity }) });
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
  return proxy;
}

export type FaultProxy = Awaited<ReturnType<typeof startFaultProxy>>;

/** An interceptor that acts on the first few requests that match. */
export function times(count: number, matches: (exchange: Exchange) => unknown, act: (exchange: Exchange) => unknown) {
  let left = count;
  return (exchange: Exchange) => {
    if (!matches(exchange) || left-- <= 0) return false;
    act(exchange);
    return true;
  };
}

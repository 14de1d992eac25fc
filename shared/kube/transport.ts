import { type Agent, type IncomingMessage, type OutgoingHttpHeaders, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { urlToHttpOptions } from 'node:url';
import { messageOf } from '../data/errors.ts';
import { isRecord, tryParseJson } from '../data/json.ts';
import { KubeError } from './client.ts';
import { shortened } from './conditions.ts';
import { untilAborted } from './until-aborted.ts';

export interface Credentials {
  headers: OutgoingHttpHeaders;
  /** Holds the TLS settings and the pooled connections. */
  agent: Agent;
  /** When to ask for new ones, in epoch milliseconds. */
  expiresAt: number;
}

export interface Endpoint {
  server: string;
  /** `rejected` says that the server refused the last ones, so no cached token will do. */
  authenticate(rejected: boolean): Promise<Credentials>;
}

export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Already escaped, with its query. */
  path: string;
  /** How errors name the request: `get ConfigMap shop/settings`. */
  action: string;
  body?: unknown;
  accept?: string | undefined;
  /** Whether a POST can be sent twice without making two things. Every other method can. */
  repeatable?: boolean;
  /** How long the server may say nothing. */
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

/** Idle connections close before load balancers drop them unannounced. Node does not wait for an idle one to exit. */
export const POOLING = { keepAlive: true, keepAliveMsecs: 15_000, maxFreeSockets: 64, timeout: 50_000 } as const;

const DEFAULT_TIMEOUT_MS = 30_000;
/** An exec plugin may wait for somebody to log in. */
const LOGIN_TIMEOUT_MS = 120_000;
const MOST_THROTTLED_ATTEMPTS = 5;
const LONGEST_RETRY_AFTER_MS = 10_000;
const LONGEST_SERVER_MESSAGE = 2000;

/** A pooled connection that the other side had closed, so the request almost certainly never arrived. */
class StaleConnection extends Error {}

/**
 * Requests to one API server. It stands on `node:https`, which loads in a fifth of undici's time, costs the same per
 * request, and takes the proxy agents that kubeconfigs call for.
 */
export class Transport {
  readonly #endpoint: Endpoint;
  readonly #url: URL;
  readonly #host: string | null | undefined;
  #credentials: Credentials | undefined;
  #renewal: Promise<Credentials> | undefined;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#url = new URL(endpoint.server);
    this.#host = urlToHttpOptions(this.#url).hostname;
  }

  /** The JSON of a successful reply. */
  async json(request: ApiRequest): Promise<unknown> {
    try {
      const text = await textOf(await this.#successfulReply(request));
      // The parser's own message would quote the reply, which may be a Secret.
      const value = tryParseJson(text);
      if (value === undefined && text !== '') throw new Error('the reply is not JSON');
      return value;
    } catch (error) {
      throw this.#explained(request, error);
    }
  }

  /** Hands over each line of a streamed reply, and resolves when the server ends it. */
  async lines(request: ApiRequest, opened: () => void, receive: (line: string) => void): Promise<void> {
    try {
      const reply = await this.#successfulReply(request);
      opened();
      let unfinished = '';
      await consume(reply, (chunk) => {
        const lines = chunk.split('\n');
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? '';
        for (const line of lines) if (line) receive(line);
      });
    } catch (error) {
      throw this.#explained(request, error);
    }
  }

  async #successfulReply(request: ApiRequest): Promise<IncomingMessage> {
    let rejected: Credentials | undefined;
    for (let attempt = 1; ; attempt++) {
      const credentials = this.#usable(rejected) ?? (await untilAborted(this.#renew(rejected), request.signal));
      const reply = await this.#sendOnLiveConnection(request, credentials);
      const { statusCode = 0, headers } = reply;
      if (statusCode >= 200 && statusCode < 300) return reply;
      const error = new KubeError(statusCode, `${request.action}: ${refusalOf(reply, await textOf(reply))}`);
      const throttled = statusCode === 429 || (statusCode >= 500 && 'retry-after' in headers && isRepeatable(request));
      if (statusCode === 401 && !rejected) rejected = credentials;
      else if (!throttled || attempt >= MOST_THROTTLED_ATTEMPTS) throw error;
      else await sleep(retryAfterMs(reply), undefined, { signal: request.signal });
    }
  }

  #usable(rejected: Credentials | undefined): Credentials | undefined {
    const held = this.#credentials;
    return held && held !== rejected && Date.now() < held.expiresAt ? held : undefined;
  }

  /** Requests that find the credentials spent at the same time share one renewal. */
  #renew(rejected: Credentials | undefined): Promise<Credentials> {
    const refused = rejected !== undefined && rejected === this.#credentials;
    this.#renewal ??= untilAborted(this.#endpoint.authenticate(refused), AbortSignal.timeout(LOGIN_TIMEOUT_MS))
      .then((credentials) => {
        this.#credentials = credentials;
        return credentials;
      })
      .finally(() => {
        this.#renewal = undefined;
      });
    return this.#renewal;
  }

  async #sendOnLiveConnection(request: ApiRequest, credentials: Credentials): Promise<IncomingMessage> {
    // Each failure uses up one pooled connection, so this ends.
    for (;;) {
      try {
        return await this.#send(request, credentials);
      } catch (error) {
        if (!(error instanceof StaleConnection && isRepeatable(request))) throw error;
      }
    }
  }

  #send(request: ApiRequest, { agent, headers }: Credentials): Promise<IncomingMessage> {
    const { method, path, body, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = request;
    const { protocol, port, pathname } = this.#url;
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const payload = body === undefined ? undefined : JSON.stringify(body);
    return new Promise((resolve, reject) => {
      let reply: IncomingMessage | undefined;
      const outgoing = (protocol === 'https:' ? secureRequest : plainRequest)({
        protocol,
        host: this.#host,
        port,
        method,
        path: pathname.replace(/\/$/, '') + path,
        agent,
        signal,
        timeout: timeoutMs,
        headers: {
          ...headers,
          accept: request.accept ?? 'application/json',
          'user-agent': 'sluice',
          ...(payload && { 'content-type': contentType, 'content-length': Buffer.byteLength(payload) }),
        },
      });
      outgoing.on('response', (response) => {
        reply = response;
        resolve(response);
      });
      outgoing.on('timeout', () => (reply ?? outgoing).destroy(new Error(`no answer for ${timeoutMs / 1000} s`)));
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        const stale = outgoing.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
        reject(stale ? new StaleConnection(error.message) : error);
      });
      outgoing.end(payload);
    });
  }

  #explained({ action, signal }: ApiRequest, error: unknown): Error {
    if (error instanceof KubeError) return error;
    // A host with several addresses fails with one error for each, and no message of its own.
    const cause: unknown = signal?.aborted ? signal.reason : error instanceof AggregateError ? error.errors[0] : error;
    return new Error(`${action} at ${this.#url.origin}: ${messageOf(cause)}`, { cause });
  }
}

function isRepeatable({ method, repeatable }: ApiRequest): boolean {
  return repeatable ?? method !== 'POST';
}

function retryAfterMs({ headers }: IncomingMessage): number {
  const seconds = Number(headers['retry-after'] ?? Number.NaN);
  // The jitter keeps requests that were refused together from coming back together.
  return Math.min(seconds >= 0 ? seconds * 1000 : 1000, LONGEST_RETRY_AFTER_MS) + Math.random() * 100;
}

/** The API server answers with a Status; its rate limiter and proxies answer in plain text. */
function refusalOf({ statusCode, statusMessage }: IncomingMessage, text: string): string {
  const status = tryParseJson(text);
  const message = isRecord(status) && typeof status.message === 'string' ? status.message : text.trim();
  return `${shortened(message || (statusMessage ?? ''), LONGEST_SERVER_MESSAGE)} (HTTP ${statusCode})`;
}

async function textOf(reply: IncomingMessage): Promise<string> {
  let text = '';
  await consume(reply, (chunk) => {
    text += chunk;
  });
  return text;
}

/** Resolves at the end of the reply. If `receive` throws, the reply is dropped. */
function consume(reply: IncomingMessage, receive: (chunk: string) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    if (reply.destroyed) return reject(reply.errored ?? new Error('the connection closed'));
    reply.setEncoding('utf8').on('error', reject).on('end', resolve);
    reply.on('data', (chunk: string) => {
      try {
        if (!reply.destroyed) receive(chunk);
      } catch (error) {
        reject(error);
        reply.destroy();
      }
    });
  });
}

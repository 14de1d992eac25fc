import { Agent, type Dispatcher, ProxyAgent, request } from 'undici';
import { InputError, messageOf } from '../../../shared/data/errors.ts';
import { proxyFor } from '../../../shared/kube/proxy-environment.ts';
import type { FunctionContext } from '../../../shared/pipeline/function.ts';
import { ADDON_LIMITS, mebibytes } from '../limits.ts';

export interface RegistryAccess {
  /** Ends in a slash, and holds no credentials. */
  url: URL;
  authorization: string | undefined;
  insecureSkipTLS: boolean;
}

const SILENCE_MS = 5000;
const DOWNLOAD_MS = 30_000;
const REDIRECTS = [301, 302, 303, 307, 308];

const agents = new Map<string, Dispatcher>();

function agent(rejectUnauthorized: boolean, proxy: string | undefined): Dispatcher {
  const key = `${rejectUnauthorized} ${proxy}`;
  const [connect, headersTimeout] = [{ rejectUnauthorized, timeout: SILENCE_MS }, SILENCE_MS];
  const proxied = { requestTls: connect, proxyTls: { timeout: SILENCE_MS }, proxyTunnel: false, headersTimeout };
  const kept =
    agents.get(key) ?? (proxy ? new ProxyAgent({ uri: proxy, ...proxied }) : new Agent({ connect, headersTimeout }));
  agents.set(key, kept);
  return kept;
}

/** Follows redirects by hand: credentials and leave to skip TLS checks hold for the registry's own origin alone. */
export async function download(context: FunctionContext, start: URL, registry: RegistryAccess, limit: number) {
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(DOWNLOAD_MS)]);
  let url = start;
  try {
    for (let hop = 0; hop <= ADDON_LIMITS.redirects; hop++) {
      const isOwn = url.origin === registry.url.origin;
      const { statusCode, headers, body } = await request(url, {
        dispatcher: agent(!(isOwn && registry.insecureSkipTLS), proxyFor(url, context.environment)),
        headers: isOwn && registry.authorization ? { authorization: registry.authorization } : {},
        signal,
      });
      if (statusCode === 200) return await readUpTo(body, limit);
      await body.dump();
      if (!REDIRECTS.includes(statusCode) || !headers.location) throw new Error(`HTTP ${statusCode}`);
      url = new URL(String(headers.location), url);
    }
    throw new InputError(`more than ${ADDON_LIMITS.redirects} redirects`);
  } catch (error) {
    // The query is left out, since that is where signed links keep their token.
    const message = `${start.origin}${start.pathname}: ${messageOf(error) || 'cannot connect'}`;
    throw error instanceof InputError ? new InputError(message) : new Error(message);
  }
}

async function readUpTo(body: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) throw new InputError(`over the limit of ${mebibytes(limit)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

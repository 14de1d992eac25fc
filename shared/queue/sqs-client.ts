import { setMaxListeners } from 'node:events';
import { SQSClient, type SQSClientConfig } from '@aws-sdk/client-sqs';
import type { QueueAddress } from './address.ts';

export const LONG_POLL_SECONDS = 20;
const CONNECT_MILLISECONDS = 3000;
const SILENCE_MILLISECONDS = (LONG_POLL_SECONDS + 5) * 1000;

/** The embedded server checks no signature and loopback corrupts no message, and the two take a fifth of a call's CPU. */
const EMBEDDED: SQSClientConfig = {
  credentials: { accessKeyId: 'embedded', secretAccessKey: 'embedded' },
  signer: { sign: async (request) => request },
  md5: false,
};

/**
 * A client whose calls, long polls included, all end when `closed` aborts. Give `send` no options of its own: any at
 * all make the SDK build its middleware stack anew.
 */
export function createSqsClient(server: Omit<QueueAddress, 'url'>, closed?: AbortSignal): SQSClient {
  const { endpoint, region, embedded } = server;
  // The notice is for those who choose the SDK's version, and would be the one log line that is not JSON.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  if (closed) setMaxListeners(0, closed);
  const agent = { keepAlive: true, signal: closed };
  return new SQSClient({
    endpoint,
    region,
    // The endpoint already says whether it is one of these, and the SDK refuses to be told twice.
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
    // A profile's `auto` would ask the instance metadata service where we are.
    defaultsMode: 'legacy',
    cacheMiddleware: true,
    requestHandler: {
      httpAgent: agent,
      httpsAgent: agent,
      connectionTimeout: CONNECT_MILLISECONDS,
      socketTimeout: SILENCE_MILLISECONDS,
    },
    ...(embedded ? EMBEDDED : {}),
  });
}

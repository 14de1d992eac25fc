import { type OutgoingHttpHeaders, Agent as PlainAgent } from 'node:http';
import { type RequestOptions, Agent as SecureAgent } from 'node:https';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { newClusters, newUsers } from '@kubernetes/client-node/dist/config_types.js';
import { InputError } from '../data/errors.ts';

import { type KubeconfigChoice, type Selection, selectContext } from './kubeconfig-files.ts';
import { proxyFor } from './proxy-environment.ts';
import { type Credentials, type Endpoint, POOLING } from './transport.ts';

/** How often token and certificate files are read again, and exec plugins asked, unless their token is still good. */
const REFRESH_MS = 60_000;

export function kubeconfigEndpoint(choice: KubeconfigChoice): Endpoint & { namespace: string | undefined } {
  const selection = selectContext(choice);
  const { server } = selection.cluster;
  if (!/^https?:/.test(server) || !URL.canParse(server)) throw new InputError(`kubeconfig: "${server}" is not a URL`);
  const proxy = selection.cluster['proxy-url'] || proxyFor(new URL(server), choice.environment);
  let config = loaded(selection, proxy);
  let pool: { identity: string; agent: PlainAgent } | undefined;

  async function authenticate(rejected: boolean): Promise<Credentials> {
    // A new KubeConfig has no cached token.
    if (rejected) config = loaded(selection, proxy);
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    const identity = `${options.ca} ${options.cert}`;
    if (pool?.identity !== identity) pool = { identity, agent: pooledAgent(server, options, !!proxy) };
    // Like kubectl, never send credentials in the clear.
    const headers = server.startsWith('https:') ? headersOf(options, selection.user) : {};
    return { agent: pool.agent, headers, expiresAt: Date.now() + REFRESH_MS };
  }

  return { server, namespace: selection.namespace, authenticate };
}

function loaded({ cluster, user }: Selection, proxy: unknown): KubeConfig {
  const name = 'selected';
  // client-node knows a token file that rotates only as an auth provider.
  const tokenFile = user.tokenFile && { token: null, 'auth-provider': { config: { tokenFile: user.tokenFile } } };
  // It also refuses plain HTTP, as served by `kubectl proxy`, unless told that there is nothing to verify.
  const plain = cluster.server.startsWith('http:') && { 'insecure-skip-tls-verify': true };
  const config = new KubeConfig();
  config.loadFromOptions({
    currentContext: name,
    contexts: [{ name, cluster: name, user: name }],
    clusters: newClusters([{ name, cluster: { ...cluster, ...plain, 'proxy-url': proxy } }]),
    users: newUsers([{ name, user: { ...user, ...tokenFile, exec: user.exec && withExecInfo(user.exec) } }]),
  });
  return config;
}

/** Plugins learn from this which version to answer in, and that nobody can type. client-node does not set it. */
function withExecInfo(exec: NonNullable<Selection['user']['exec']>): object {
  const value = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } });
  return { ...exec, env: [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value }] };
}

function pooledAgent(server: string, options: RequestOptions, proxied: boolean): PlainAgent {
  const { agent, ca, cert, key, servername, rejectUnauthorized = true } = options;
  if (proxied && agent instanceof PlainAgent) {
    // Through SOCKS, Node would take a server that has only an IP address for localhost.
    const name = servername || (urlToHttpOptions(new URL(server)).hostname ?? '');
    const verify = (_: string, peer: PeerCertificate) => checkServerIdentity(name, peer);
    const tls = { ca, cert, key, servername, rejectUnauthorized, checkServerIdentity: verify };
    // client-node's proxy agents close each connection, and its SOCKS agent would not pass the TLS settings on.
    const inherited = (agent as PlainAgent & { options: object }).options;
    return Object.assign(agent, { keepAlive: true, options: { ...inherited, ...POOLING, ...tls } });
  }
  if (server.startsWith('http:')) return new PlainAgent(POOLING);
  // One context for all connections, or Node would parse the certificates again for each.
  const secureContext = createSecureContext({ ca, cert, key });
  return new SecureAgent({ ...POOLING, secureContext, rejectUnauthorized, ...(servername && { servername }) });
}

function headersOf(options: RequestOptions, user: Selection['user']): OutgoingHttpHeaders {
  const { Authorization: bearer, ...others } = options.headers as Record<string, string | undefined>;
  const authorization = bearer?.trim() ?? (options.auth && `Basic ${Buffer.from(options.auth).toString('base64')}`);
  return {
    ...others,
    ...(authorization && { authorization }),
    ...(user['as-uid'] && { 'impersonate-uid': user['as-uid'] }),
    ...(user['as-groups']?.length && { 'impersonate-group': user['as-groups'] }),
  };
}

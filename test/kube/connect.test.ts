import { createHmac, hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createPlainServer } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, createServer as createTcpServer, connect as dial, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { ControlPlane } from '../../infra/local/control-plane.ts';
import { connect } from '../../shared/kube/connect.ts';
import { proxyFor } from '../../shared/kube/proxy-environment.ts';

const folder = mkdtempSync(join(tmpdir(), 'sluice-connect-'));
const servers: Server[] = [];
let ca: string;
let port: number;
let server: string;

async function listening(listener: Server): Promise<number> {
  servers.push(listener);
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return (listener.address() as AddressInfo).port;
}

function write(name: string, text: string): string {
  writeFileSync(join(folder, name), text, { mode: 0o700 });
  return join(folder, name);
}

/** A server that says who called. It borrows a certificate that the API server made for itself. */
beforeAll(async () => {
  const plane = await ControlPlane.start();
  const [cert, key] = [plane.certificate, readFileSync(join(plane.directory, 'apiserver.key'), 'utf8')];
  await plane.stop();
  write('tls.crt', cert);
  write('tls.key', key);
  ca = btoa(cert);
  const mirror = createServer({ cert, key, requestCert: true, rejectUnauthorized: false }, (request, response) => {
    const socket = request.socket as TLSSocket;
    const { headers, url } = request;
    response.statusCode = headers.authorization === 'Bearer revoked' ? 401 : 200;
    const certified = !!socket.getPeerCertificate().subject;
    response.end(JSON.stringify({ ...headers, url, certified, from: socket.remotePort }));
  });
  port = await listening(mirror);
  server = `https://127.0.0.1:${port}`;
});
afterEach(() => vi.useRealTimers());
afterAll(() => {
  for (const listener of servers) listener.close();
  rmSync(folder, { recursive: true });
});

function kubeconfigOf(user: object, cluster: object = {}, namespace?: string): string {
  return JSON.stringify({
    'current-context': 'here',
    contexts: [{ name: 'here', context: { cluster: 'c', user: 'u', namespace } }],
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority': 'tls.crt', ...cluster } }],
    users: [{ name: 'u', user }],
  });
}

async function caller(user: object, cluster?: object) {
  const { client } = await connect({ kubeconfig: write('config', kubeconfigOf(user, cluster)), environment: {} });
  return (): Promise<any> => client.request('GET', '/version');
}

const later = (minutes: number) => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000 });

test('says what is missing, and assumes no server', async () => {
  await expect(connect({ environment: { HOME: folder } })).rejects.toThrow(/no kubeconfig at .*\.kube.config/);
  await expect(connect({ environment: { KUBECONFIG: write('empty', '') } })).rejects.toThrow('no current-context');
  const kubeconfig = write('config', kubeconfigOf({}));
  await expect(connect({ kubeconfig, context: 'x' })).rejects.toThrow('there is no context "x" (found: here)');
  const broken = connect({ kubeconfig: write('broken', 'users:\n  token: "MARKER\n') });
  await expect(broken).rejects.toThrow(/broken:\d+:\d+: invalid YAML: (?!.*MARKER)/s);
  await expect(connect({ environment: { SLUICE_EKS_CLUSTER: 'x' } })).rejects.toThrow('SLUICE_KUBE_CA: must be set');
});

test('merges files as kubectl does: the first entry wins and a missing file is skipped', async () => {
  const first = write(
    'first',
    `\ufeff${kubeconfigOf({ token: 'first' }, { server: `${server}/prefix/` }, 'shop')}\r\n`,
  );
  const KUBECONFIG = [join(folder, 'missing'), first, write('second', kubeconfigOf({ token: 'second' }))].join(':');
  const { client, namespace } = await connect({ environment: { KUBECONFIG } });
  expect(namespace).toBe('shop');
  expect(await client.request('GET', '/x')).toMatchObject({ authorization: 'Bearer first', url: '/prefix/x' });
});

test('presents a client certificate and impersonates', async () => {
  const call = await caller({ 'client-certificate': 'tls.crt', 'client-key': 'tls.key', as: 'u', 'as-groups': ['g'] });
  expect(await call()).toMatchObject({ certified: true, 'impersonate-user': 'u', 'impersonate-group': 'g' });
});

test('verifies the server, under its tls-server-name if it has one', async () => {
  await expect((await caller({}, { 'tls-server-name': 'kubernetes.default' }))()).resolves.toBeDefined();
  await expect((await caller({}, { 'tls-server-name': 'wrong.example' }))()).rejects.toThrow('does not match');
  const untrusted = { 'certificate-authority': undefined };
  await expect((await caller({}, untrusted))()).rejects.toThrow('self-signed');
  await expect((await caller({}, { ...untrusted, 'insecure-skip-tls-verify': true }))()).resolves.toBeDefined();
});

test('follows a token file that rotates, on the same connection', async () => {
  write('token', 'revoked\n');
  const call = await caller({ tokenFile: 'token' });
  await expect(call()).rejects.toMatchObject({ status: 401 });
  write('token', 'one\n');
  const { authorization, from } = await call();
  expect(authorization).toBe('Bearer one');
  write('token', 'two');
  later(2);
  expect(await call()).toMatchObject({ authorization: 'Bearer two', from });
});

test('runs an exec plugin once for many requests, and again when its token is refused', async () => {
  const reply = '{"status": {"token": "%s", "expirationTimestamp": "2999-01-01T00:00:00Z"}}';
  const runs = write('runs', '');
  write(
    'plugin',
    `#!/bin/sh\n[ -s "$RUNS" ] && token=$1 || token=revoked\necho "$KUBERNETES_EXEC_INFO" >> "$RUNS"\nprintf '${reply}' $token`,
  );
  const call = await caller({ exec: { command: './plugin', args: ['fresh'], env: [{ name: 'RUNS', value: runs }] } });
  for (const { authorization } of await Promise.all([call(), call(), call()]))
    expect(authorization).toBe('Bearer fresh');
  later(2);
  await call();
  expect(readFileSync(runs, 'utf8')).toBe('{"kind":"ExecCredential","spec":{"interactive":false}}\n'.repeat(2));
  await expect((await caller({ exec: { command: './none' } }))()).rejects.toThrow(/GET \/version at .*none ENOENT/);
});

test.each(['http', 'socks5'])('goes through one tunnel of a %s proxy', async (scheme) => {
  let tunnels = 0;
  function tunnel(socket: Socket, reply: string | Buffer) {
    tunnels++;
    socket.write(reply);
    pipeline(socket, dial(port, '127.0.0.1'), socket, () => {});
  }
  const proxy =
    scheme === 'http'
      ? createPlainServer().on('connect', (_, socket) => tunnel(socket as Socket, 'HTTP/1.1 200 OK\r\n\r\n'))
      : createTcpServer(async (socket) => {
          await once(socket, 'data');
          socket.write(Buffer.of(5, 0));
          await once(socket, 'data');
          tunnel(socket, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
        });
  const cluster = { 'proxy-url': `${scheme}://127.0.0.1:${await listening(proxy)}` };
  const call = await caller({ 'client-certificate': 'tls.crt', 'client-key': 'tls.key' }, cluster);
  expect([(await call()).certified, (await call()).certified, tunnels]).toEqual([true, true, 1]);
  await expect((await caller({}, { ...cluster, 'tls-server-name': 'wrong.example' }))()).rejects.toThrow('not match');
});

test.each([
  ['https://api.example', '', true],
  ['https://127.0.0.1:6443', '', false],
  ['https://[::1]', '', false],
  ['https://api.example', 'other, example', false],
  ['https://api.example', 'pi.example', true],
  ['https://api.example', '*.example:443', false],
  ['https://api.example', 'api.example:80', true],
  ['https://10.1.2.3', '10.0.0.0/8', false],
  ['https://11.1.2.3', '10.0.0.0/8,11.0.0.0/99', true],
  ['https://api.example', '*', false],
])('the proxy of the environment for %s with NO_PROXY=%s: %s', (url, no_proxy, used) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: 'proxy:3128', no_proxy })).toBe(used ? 'http://proxy:3128' : undefined);
});

test('an EKS token is a correctly signed STS call, renewed before it expires', async () => {
  const environment = {
    SLUICE_EKS_CLUSTER: 'prod',
    SLUICE_KUBE_SERVER: server,
    SLUICE_KUBE_CA: ca,
    AWS_REGION: 'eu-west-1',
    AWS_ACCESS_KEY_ID: 'dummy',
    AWS_SECRET_ACCESS_KEY: 'secret',
    AWS_SESSION_TOKEN: 'a+b/c==',
  };
  const { client } = await connect({ environment });
  const token = async () => ((await client.request('GET', '/version')) as any).authorization;
  const first = await token();
  const url = new URL(Buffer.from(/^Bearer k8s-aws-v1\.([\w-]+)$/.exec(first)![1]!, 'base64url').toString());
  const { 'X-Amz-Signature': signature, ...query } = Object.fromEntries(url.searchParams);
  expect(url.host).toBe('sts.eu-west-1.amazonaws.com');
  expect(query).toMatchObject({ Action: 'GetCallerIdentity', 'X-Amz-Security-Token': 'a+b/c==' });

  const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const headers = [`host:${url.host}`, 'x-k8s-aws-id:prod', '', 'host;x-k8s-aws-id'];
  const canonical = ['GET', '/', pairs.sort().join('&'), ...headers, hash('sha256', '')].join('\n');
  const scope = [query['X-Amz-Date']!.slice(0, 8), 'eu-west-1', 'sts', 'aws4_request'];
  const signed = ['AWS4-HMAC-SHA256', query['X-Amz-Date'], scope.join('/'), hash('sha256', canonical)].join('\n');
  const sign = (key: Buffer, text: string) => createHmac('sha256', key).update(text).digest();
  expect(signature).toBe([...scope, signed].reduce(sign, Buffer.from('AWS4secret')).toString('hex'));

  later(5);
  expect(await token()).toBe(first);
  later(8);
  expect(await token()).not.toBe(first);
});

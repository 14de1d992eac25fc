import type { ChildProcess } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Pool } from 'undici';
import { tryParseJson } from '../../shared/data/json.ts';
import { afterExit, endProcess, eventually, freePort, isRunning, LOOPBACK, spawnBound } from './processes.ts';
import { toolPath } from './tools.ts';

export interface PlaneOptions {
  /** Users with no rights until a role is bound to them. `admin` and `sluice` always exist, and may do anything. */
  users?: readonly string[];
  /** Records each request of everybody but `admin` and the API server itself. */
  audit?: boolean;
  apiServerFlags?: readonly string[];
}

export interface AuditEntry {
  verb: string;
  requestURI: string;
  requestReceivedTimestamp: string;
  user: { username: string };
  objectRef?: { resource: string; subresource?: string; apiGroup?: string; namespace?: string; name?: string };
  responseStatus?: { code: number };
}

const SUPERUSERS = ['admin', 'sluice'];
const START_TIMEOUT = 120_000;
const START_ATTEMPTS = 3;

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived', 'ResponseStarted'],
  rules: [{ level: 'None', users: ['admin', 'system:apiserver'] }, { level: 'Metadata' }],
};

/** A throwaway kube-apiserver and etcd on loopback, with RBAC. No controllers run: no garbage collection, no pods. */
export class ControlPlane {
  /** Holds its data, logs and kubeconfig files until it stops. */
  readonly directory = mkdtempSync(join(tmpdir(), 'sluice-plane-'));
  readonly url: string;
  readonly #options: PlaneOptions;
  readonly #etcdUrl: string;
  readonly #tokens: Map<string, string>;
  readonly #processes = new Map<string, ChildProcess>();
  readonly #cancelCleanUp = afterExit('{ sleep 1; rm -rf "$1"; }', this.directory);
  #connections: Pool | undefined;

  static async start(options: PlaneOptions = {}): Promise<ControlPlane> {
    for (let attempt = 1; ; attempt++) {
      const plane = new ControlPlane(options, await freePort(), await freePort());
      try {
        await plane.#startEtcd();
        await plane.startApiServer();
        return plane;
      } catch (error) {
        await plane.stop();
        // Another program can take a port between our choosing it and the server's binding it.
        if (attempt >= START_ATTEMPTS || !String(error).includes('address already in use')) throw error;
      }
    }
  }

  private constructor(options: PlaneOptions, port: number, etcdPort: number) {
    this.#options = options;
    this.url = `https://${LOOPBACK}:${port}`;
    this.#etcdUrl = `http://${LOOPBACK}:${etcdPort}`;
    this.#tokens = new Map([...SUPERUSERS, ...(options.users ?? [])].map((user) => [user, randomUUID()]));
    const lines = [...this.#tokens].map(
      ([user, token]) => `${token},${user},${user}${SUPERUSERS.includes(user) ? ',system:masters' : ''}\n`,
    );
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.#write('tokens.csv', lines.join(''));
    this.#write('signing.key', String(privateKey.export({ type: 'sec1', format: 'pem' })));
    this.#write('audit.json', JSON.stringify(AUDIT_POLICY));
  }

  /** The PEM certificates that vouch for the server. */
  get certificate(): string {
    return this.#read('apiserver.crt');
  }

  token(user = 'admin'): string {
    const token = this.#tokens.get(user);
    if (!token) throw new Error(`The control plane was started without the user ${user}`);
    return token;
  }

  /** Writes a kubeconfig file, and returns its path. */
  kubeconfig(user = 'admin', token = this.token(user)): string {
    const authority = Buffer.from(this.certificate).toString('base64');
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'local',
      clusters: [{ name: 'local', cluster: { server: this.url, 'certificate-authority-data': authority } }],
      users: [{ name: user, user: { token } }],
      contexts: [{ name: 'local', context: { cluster: 'local', user } }],
    };
    return this.#write(`${user}.kubeconfig`, JSON.stringify(config));
  }

  /** One request as `admin`. A PATCH is a JSON merge patch. */
  async request(method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE', path: string, body?: unknown) {
    this.#connections ??= new Pool(this.url, { connections: 16, connect: { ca: this.certificate } });
    const reply = await this.#connections.request({
      method,
      path,
      headers: {
        authorization: `Bearer ${this.token()}`,
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      },
      body: body === undefined ? null : JSON.stringify(body),
    });
    const text = await reply.body.text();
    return { status: reply.statusCode, body: tryParseJson(text) ?? text };
  }

  /** The requests that have ended so far. Needs the `audit` option. */
  audit(): AuditEntry[] {
    // The last line is empty, or still being written.
    const lines = this.#read('audit.log').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  /** Starts the API server, or starts it again at the same address and with the same data. */
  async startApiServer(): Promise<void> {
    await this.#launch('kube-apiserver', [
      `--etcd-servers=${this.#etcdUrl}`,
      `--bind-address=${LOOPBACK}`,
      `--advertise-address=${LOOPBACK}`,
      `--secure-port=${new URL(this.url).port}`,
      '--cert-dir=.',
      '--endpoint-reconciler-type=none',
      '--service-account-key-file=signing.key',
      '--service-account-signing-key-file=signing.key',
      `--service-account-issuer=https://${LOOPBACK}`,
      '--token-auth-file=tokens.csv',
      '--authorization-mode=RBAC',
      '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
      '--disable-admission-plugins=ServiceAccount',
      '--service-cluster-ip-range=10.0.0.0/16',
      ...(this.#options.audit ? ['--audit-policy-file=audit.json', '--audit-log-path=audit.log'] : []),
      '--audit-log-maxsize=2000',
      ...(this.#options.apiServerFlags ?? []),
    ]);
    const exited = () => [...this.#processes].find(([, child]) => !isRunning(child))?.[0];
    await eventually(async () => exited() ?? (await this.#isReady()), { timeout: START_TIMEOUT, interval: 100 });
    const failed = exited();
    if (failed) throw new Error(`${failed} did not start:\n${this.#read(`${failed}.log`).slice(-2000)}`);
  }

  /** Kills the API server, as a crash would. */
  async stopApiServer(): Promise<void> {
    await this.#connections?.destroy();
    this.#connections = undefined;
    const server = this.#processes.get('kube-apiserver');
    if (server) await endProcess(server, 'SIGKILL');
  }

  async restartApiServer(): Promise<void> {
    await this.stopApiServer();
    await this.startApiServer();
  }

  async stop(): Promise<void> {
    await this.stopApiServer();
    for (const child of this.#processes.values()) await endProcess(child, 'SIGKILL');
    rmSync(this.directory, { recursive: true, force: true });
    this.#cancelCleanUp();
  }

  async #isReady(): Promise<boolean> {
    for (const path of ['/readyz', '/api/v1/namespaces/default']) {
      if ((await this.request('GET', path)).status !== 200) return false;
    }
    return true;
  }

  async #startEtcd(): Promise<void> {
    const peerUrl = `http://${LOOPBACK}:${await freePort()}`;
    await this.#launch('etcd', [
      '--data-dir=etcd-data',
      '--unsafe-no-fsync',
      `--listen-client-urls=${this.#etcdUrl}`,
      `--advertise-client-urls=${this.#etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
    ]);
  }

  async #launch(name: 'etcd' | 'kube-apiserver', args: string[]): Promise<void> {
    const program = await toolPath(name);
    const log = openSync(join(this.directory, `${name}.log`), 'a');
    // Detached, so that Ctrl-C reaches only the owner, which then stops things in order.
    const child = spawnBound(program, args, { cwd: this.directory, stdio: ['ignore', log, log], detached: true });
    this.#processes.set(name, child);
    closeSync(log);
  }

  #read(name: string): string {
    return readFileSync(join(this.directory, name), 'utf8');
  }

  #write(name: string, text: string): string {
    const path = join(this.directory, name);
    writeFileSync(path, text, { mode: 0o600 });
    return path;
  }
}

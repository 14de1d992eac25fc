import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { create } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../infra/local/sluice-process.ts';
import { OracleUnavailable, toolPath } from '../../infra/local/tools.ts';
import { printYaml } from '../../shared/data/yaml.ts';

function folderOf(programs: Record<string, string>, subfolder = '.'): string {
  const root = scratchFolder();
  mkdirSync(join(root, subfolder), { recursive: true });
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(root, subfolder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return root;
}

/** Serves an envtest index and archive on loopback. */
async function serveRelease() {
  const cwd = folderOf({ etcd: 'echo etcd', 'kube-apiserver': 'echo server' }, 'controller-tools/envtest');
  const archive = await create({ cwd, gzip: true }, ['controller-tools']).concat();
  const release = { archive, downloads: 0 };
  const server = createServer((request, response) => {
    if (request.url === '/index.yaml') {
      const entry = { hash: hash('sha512', archive), selfLink: `${url}/moved` };
      const platforms = ['linux-amd64', 'linux-arm64', 'darwin-amd64', 'darwin-arm64'];
      const files = Object.fromEntries(platforms.map((platform) => [`envtest-v1.34.0-${platform}.tar.gz`, entry]));
      return response.end(printYaml({ releases: { 'v1.34.0': files } }));
    }
    if (request.url === '/moved') return response.writeHead(302, { location: '/archive' }).end();
    release.downloads++;
    response.end(release.archive);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { release, environment: { XDG_CACHE_HOME: scratchFolder(), ENVTEST_INDEX_URL: `${url}/index.yaml` } };
}

const outputOf = (program: string) => execFileSync(program, { encoding: 'utf8' }).trim();

test('KUBEBUILDER_ASSETS comes before PATH', async () => {
  const environment = { KUBEBUILDER_ASSETS: folderOf({ etcd: '' }), PATH: folderOf({ etcd: '', kubectl: '' }) };
  expect(await toolPath('etcd', environment)).toBe(join(environment.KUBEBUILDER_ASSETS, 'etcd'));
  expect(await toolPath('kubectl', environment)).toBe(join(environment.PATH, 'kubectl'));
});

test('without conda, callers that come at once share one download of the envtest release', async () => {
  const { release, environment } = await serveRelease();
  const programs = await Promise.all([toolPath('etcd', environment), toolPath('kube-apiserver', environment)]);
  expect(programs.map(outputOf)).toEqual(['etcd', 'server']);
  expect(release.downloads).toBe(1);
});

test('a damaged download is refused and not kept', async () => {
  const { release, environment } = await serveRelease();
  const whole = release.archive;
  release.archive = whole.subarray(0, -1);
  await expect(toolPath('etcd', environment)).rejects.toThrow(/does not match its checksum/);
  release.archive = whole;
  expect(outputOf(await toolPath('etcd', environment))).toBe('etcd');
});

test.each(['micromamba', 'conda'])('%s installs from conda-forge alone, once', async (installer) => {
  const { release, environment } = await serveRelease();
  const PATH = folderOf({ [installer]: 'echo "$@" >> "$XDG_CACHE_HOME/calls"; /bin/mkdir -p "$5"' });
  await toolPath('etcd', { ...environment, PATH });
  await toolPath('kubectl', { ...environment, PATH });
  expect(readFileSync(join(environment.XDG_CACHE_HOME, 'calls'), 'utf8')).toMatch(
    /^create .* --override-channels --channel conda-forge etcd kubernetes-server\S+ kubernetes-client\S+\n$/,
  );
  expect(release.downloads).toBe(0);
});

test('when conda fails, the control plane still comes from envtest', async () => {
  const { environment } = await serveRelease();
  expect(outputOf(await toolPath('etcd', { ...environment, PATH: folderOf({ conda: 'exit 1' }) }))).toBe('etcd');
});

test('an oracle that cannot be installed says what would install it', async () => {
  const failure = await toolPath('cue', { XDG_CACHE_HOME: scratchFolder() }).catch((error) => error);
  expect(failure).toBeInstanceOf(OracleUnavailable);
  expect(failure.message).toMatch(/cue is not on PATH.*install micromamba or conda/);
});

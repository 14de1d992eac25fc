import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect } from 'vitest';
import { APPLICATION, VELA_ADDON } from '../../functions/addon/kinds.ts';
import { parseYaml, printYaml } from '../../shared/data/yaml.ts';
import { eventually, type TestCluster } from '../support/cluster.ts';
import { conditionIn, type Files, tarball } from './packages.ts';

export const NS = 'vela-system';
export const TRAIT = { apiVersion: 'core.oam.dev/v1beta1', kind: 'TraitDefinition' };

/** A Helm-style registry on loopback. */
export class TestRegistry {
  readonly requests: { path: string; headers: IncomingHttpHeaders }[] = [];
  readonly redirects = new Map<string, string>();
  readonly archives = new Map<string, Buffer>();
  readonly #entries: Record<string, object[]> = {};
  readonly #server: Server = createServer(({ url = '', headers }, response) => {
    // Asked as a proxy, it answers for any host.
    const path = url.replace(/^http:\/\/[^/]+/, '');
    this.requests.push({ path, headers });
    const body =
      path === '/index.yaml' ? printYaml({ apiVersion: 'v1', entries: this.#entries }) : this.archives.get(path);
    const location = this.redirects.get(path);
    if (location) response.writeHead(302, { location }).end();
    else response.writeHead(body ? 200 : 404).end(body);
  });

  static async start(): Promise<TestRegistry> {
    const registry = new TestRegistry();
    await once(registry.#server.listen(0, '127.0.0.1'), 'listening');
    return registry;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Returns the path of the archive. */
  publish(files: Files, entry: object = {}): string {
    const { name, version }: any = parseYaml(String(files['metadata.yaml']), 'metadata.yaml');
    const [file, archive] = [`${name}-${version}.tgz`, tarball(files, `${name}/`)];
    this.archives.set(`/${file}`, archive);
    this.#entries[name] ??= [];
    this.#entries[name].push({ name, version, urls: [file], digest: hash('sha256', archive), ...entry });
    return `/${file}`;
  }

  stop(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}

export function registryConfigMap(registries: Record<string, object>): any {
  const named = Object.entries(registries).map(([name, registry]) => [name, { name, ...registry }]);
  const data = { registries: JSON.stringify(Object.fromEntries(named)) };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'vela-addon-registry', namespace: NS }, data };
}

/** A package whose one component repeats its `parameter.text`. */
export function addonFiles(name: string, version: string, { traits = [], outputs = {}, ...metadata }: any = {}): Files {
  const definitions = traits.map((trait: string) => [
    `definitions/${trait}.cue`,
    `"${trait}": type: "trait"\ntemplate: patch: metadata: labels: from: "${version}"\n`,
  ]);
  return {
    'metadata.yaml': printYaml({ name, version, ...metadata }),
    'parameter.cue': 'parameter: text: *"plain" | string\n',
    'template.cue': `output: spec: components: [{name: "main", type: "worker", properties: text: parameter.text}]
      outputs: ${JSON.stringify(outputs)}\n`,
    ...Object.fromEntries(definitions),
  };
}

export function userApplication(name: string, spec: object): any {
  return {
    ...{ apiVersion: APPLICATION.apiVersion, kind: APPLICATION.kind },
    metadata: { name, namespace: 'shop' },
    spec,
  };
}

export function publishVersionOf(application: any): string {
  return application.metadata.annotations['app.oam.dev/publishVersion'];
}

/** Steps that the tests on an API server share. */
export function stepsOn(cluster: () => TestCluster) {
  const application = (name: string) => cluster().get(APPLICATION, `addon-${name}`, NS);
  /** Waits until the present spec has ended with this reason, and returns the VelaAddon. */
  const reaches = (name: string, reason: string, status: object = {}) =>
    eventually(async () => {
      const resource = await cluster().get(VELA_ADDON, name);
      expect(conditionIn(resource)).toMatchObject({ reason, observedGeneration: resource.metadata.generation });
      expect(resource.status).toMatchObject(status);
      return resource;
    });
  return {
    application,
    reaches,
    installed: (name: string, installedVersion: string) => reaches(name, 'ApplicationNotReady', { installedVersion }),
    change: (name: string, spec: object) => cluster().patch({ ...VELA_ADDON, metadata: { name } }, { spec }),
    gone: (type: any, name: string, namespace = NS) =>
      eventually(async () => expect(await cluster().find(type, name, namespace)).toBeUndefined()),
    /** Does what KubeVela's controller does once a workflow has ended. */
    async finishWorkflow(name: string, status = 'running') {
      const present = await application(name);
      const workflow = {
        appRevision: publishVersionOf(present),
        mode: 'DAG',
        finished: true,
        suspend: false,
        terminated: false,
      };
      await cluster().patchStatus(present, { status, observedGeneration: present.metadata.generation, workflow });
    },
  };
}

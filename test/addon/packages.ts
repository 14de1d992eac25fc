import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header, type HeaderData } from 'tar/header';

export type Files = Record<string, string | Buffer>;

/** A .tgz of exactly these entries, whatever they are. */
export function archiveOf(entries: (HeaderData & { body?: string | Buffer })[]): Buffer {
  const blocks = entries.flatMap(({ body = '', ...data }) => {
    const bytes = Buffer.from(body);
    const header = new Header({ type: 'File', mode: 0o644, mtime: new Date(0), size: bytes.length, ...data });
    header.encode();
    return [header.block!, bytes, Buffer.alloc((512 - (bytes.length % 512)) % 512)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

export function tarball(files: Files, top = 'addon/'): Buffer {
  return archiveOf(Object.entries(files).map(([path, body]) => ({ path: `${top}${path}`, body })));
}

/** By name and depth first, as `vela addon package` lists them. */
export function filesIn(root: string, folder = ''): Files {
  const entries = readdirSync(join(root, folder), { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return Object.assign(
    {},
    ...entries.map((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesIn(root, path) : { [path]: readFileSync(join(root, path)) };
    }),
  );
}

export function packageConfigMap(name: string, files: Files) {
  const binaryData = { 'addon.tgz': tarball(files).toString('base64') };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'packages' }, binaryData };
}

export function sourceIn(name: string) {
  return { configMap: { namespace: 'packages', name, key: 'addon.tgz' } };
}

export function velaAddon(name: string, spec: object = {}): any {
  return { apiVersion: 'sluice.dev/v1alpha1', kind: 'VelaAddon', metadata: { name }, spec };
}

export function clusterSecret(name: string) {
  const labels = {
    'cluster.core.oam.dev/cluster-credential-type': 'X509Certificate',
    'cluster.core.oam.dev/cluster-endpoint-type': 'Const',
  };
  const stringData = { endpoint: 'https://127.0.0.1:1' };
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: 'vela-system', labels }, stringData };
}

/** What `vela` leaves of an addon that it installed from a folder. */
export function installedByVela(name: string, version = '1.0.0'): any {
  const labels = { 'addons.oam.dev/name': name, 'addons.oam.dev/version': version, 'addons.oam.dev/registry': 'local' };
  const metadata = { name: `addon-${name}`, namespace: 'vela-system', labels };
  return { apiVersion: 'core.oam.dev/v1beta1', kind: 'Application', metadata, spec: { components: [] } };
}

export function conditionIn(resource: any, type = 'Ready'): any {
  return resource.status?.conditions?.find((condition: any) => condition.type === type);
}

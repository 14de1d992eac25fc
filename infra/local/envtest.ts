import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import { EnvHttpProxyAgent, fetch } from 'undici';
import * as z from 'zod';
import { parseYaml } from '../../shared/data/yaml.ts';

const RELEASE_INDEX = 'https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml';
const VERSION = 'v1.34.0';

const indexSchema = z.object({
  releases: z.record(z.string(), z.record(z.string(), z.object({ hash: z.string(), selfLink: z.string() }))),
});

/** Unpacks etcd, kube-apiserver and kubectl from Kubernetes' envtest release into `prefix/bin`. */
export async function installEnvtest(prefix: string, indexUrl = RELEASE_INDEX): Promise<void> {
  const name = `envtest-${VERSION}-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
  const index = indexSchema.parse(parseYaml(await (await download(indexUrl)).text(), indexUrl));
  const release = index.releases[VERSION]?.[name];
  if (!release) throw new Error(`${indexUrl} does not list ${name}`);

  const archive = join(prefix, name);
  const digest = createHash('sha512');
  await mkdir(join(prefix, 'bin'), { recursive: true });
  await pipeline(
    (await download(release.selfLink)).body ?? [],
    async function* (chunks) {
      for await (const chunk of chunks) {
        digest.update(chunk);
        yield chunk;
      }
    },
    createWriteStream(archive),
  );
  if (digest.digest('hex') !== release.hash) throw new Error(`${release.selfLink} does not match its checksum`);
  // The programs are in controller-tools/envtest/.
  await extract({ file: archive, cwd: join(prefix, 'bin'), strip: 2, strict: true, preserveOwner: false });
  await rm(archive);
}

async function download(url: string) {
  const reply = await fetch(url, { dispatcher: new EnvHttpProxyAgent() }).catch((error: Error) => {
    throw new Error(`Cannot download ${url}: ${error.cause ?? error}`);
  });
  if (!reply.ok) throw new Error(`Cannot download ${url}: HTTP ${reply.status}`);
  return reply;
}

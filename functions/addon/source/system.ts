import { within } from '../../../shared/data/errors.ts';
import { DEPLOYMENT } from '../../../shared/kube/core-kinds.ts';
import type { Requirements } from '../package/metadata.ts';
import type { Pass } from '../pass.ts';
import { meets } from './versions.ts';

const versionsByPass = new WeakMap<Pass, Promise<Requirements>>();

/** How this cluster falls short of an addon's requirements, if it does. A version that cannot be told passes. */
export async function unmetRequirement(pass: Pass, required: Requirements | undefined): Promise<string | undefined> {
  if (pass.spec.skipVersionCheck || !(required?.vela || required?.kubernetes)) return undefined;
  if (!versionsByPass.has(pass)) versionsByPass.set(pass, presentVersions(pass));
  const present = await versionsByPass.get(pass);
  for (const [key, product] of [
    ['vela', 'KubeVela'],
    ['kubernetes', 'Kubernetes'],
  ] as const) {
    const [range, version] = [required[key], present?.[key]];
    if (!range || !version) continue;
    // What follows a Kubernetes version names its vendor, as in v1.34.3-eks-abc. It is no pre-release.
    const counted = key === 'kubernetes' ? version.replace(/[-+].*/, '') : version;
    if (!within(`system.${key}`, () => meets(counted, range))) return `needs ${product} ${range}, but found ${version}`;
  }
  return undefined;
}

async function presentVersions({ kube, namespace }: Pass): Promise<Requirements> {
  const [labelled] = await kube.list(DEPLOYMENT, { labels: { 'controller.oam.dev/name': 'vela-core' } });
  const controller = labelled ?? (await kube.get(DEPLOYMENT, { namespace, name: 'kubevela-vela-core' }));
  const image = controller?.spec.template.spec.containers.find(({ name }) => name === 'kubevela')?.image;
  const vela = image?.split('@')[0]?.match(/:([^:/]+)$/)?.[1];
  return { vela, kubernetes: await kube.client.serverVersion() };
}

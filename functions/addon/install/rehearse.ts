import { InputError } from '../../../shared/data/errors.ts';
import { hasStatus, KubeError } from '../../../shared/kube/client.ts';
import { resourceOf } from '../../../shared/kube/objects.ts';
import type { Pass } from '../pass.ts';
import { eachOf } from './inventory.ts';
import type { Step } from './targets.ts';

/** Has the API server check the changes without storing them, so that one bad object leaves the running version whole. */
export async function rehearse({ kube, signal }: Pass, steps: Step[]): Promise<void> {
  const changes = steps.filter(({ body }) => body);
  // A lone write is its own check.
  if (changes.length < 2) return;
  const changingKinds = new Set(
    changes.flatMap(({ item }) => (item.kind === 'CustomResourceDefinition' ? item.name : [])),
  );
  const changesDefinitions = changes.some(({ item }) => item.group === 'definitions');
  await eachOf(changes, async ({ item, kind, live, body }) => {
    const isApplication = item.group === 'applications';
    // So is a new Application, which goes first. And a CRD that is about to change cannot judge its objects.
    if (!kind || !body || (isApplication && !live) || changingKinds.has(resourceOf(kind))) return;
    try {
      await kube.client[live ? 'replace' : 'create'](kind, body, { dryRun: true, signal });
    } catch (error) {
      if (!isPremature(error, isApplication && changesDefinitions)) throw asRefusal(error);
    }
  });
}

/** Whether the real write may well succeed, once the other objects are there. */
function isPremature(error: unknown, needsDefinitions: boolean): boolean {
  if (!(error instanceof KubeError)) return false;
  const { status, message } = error;
  // KubeVela's webhook holds an Application to the definitions that are stored.
  if (message.includes('admission webhook')) return needsDefinitions || message.includes('does not support dry run');
  return status === 404 || (status === 403 && message.includes('not found'));
}

/** A field of the wrong type is a bad request, which no retry will mend. */
export function asRefusal(error: unknown): unknown {
  return hasStatus(error, 400) ? new InputError(error.message) : error;
}

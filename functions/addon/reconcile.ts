import { hasStatus } from '../../shared/kube/client.ts';
import { isDeleting } from '../../shared/kube/objects.ts';
import type { SluiceFunction } from '../../shared/pipeline/function.ts';
import { DONE, type Outcome, outcomeOf } from '../../shared/pipeline/outcome.ts';
import { install } from './install/index.ts';
import { VELA_ADDON } from './kinds.ts';
import type { AddonPackage } from './package/layout.ts';
import { beginPass, type Pass } from './pass.ts';
import { remove } from './removal.ts';
import { awaitApplication, publishStatus, writeStatus } from './status.ts';

/** The addon function. Given a package, as the command line gives one, it installs that instead of fetching any. */
export function addonFunction(given?: AddonPackage): SluiceFunction {
  return {
    name: 'addon',
    subjects: [VELA_ADDON],
    async reconcile({ name }, context) {
      const resource = await context.kube.get(VELA_ADDON, { name });
      return resource ? run(beginPass(resource, context), given) : DONE;
    },
  };
}

export const addon: SluiceFunction = addonFunction();

async function run(pass: Pass, given: AddonPackage | undefined): Promise<Outcome> {
  const isLeaving = isDeleting(pass.resource);
  if (pass.spec.suspend && !isLeaving) {
    await writeStatus(pass, pass.resource.status ?? {});
    return DONE;
  }
  let outcome = DONE;
  try {
    if (isLeaving) return await remove(pass).then(() => DONE);
    await install(pass, given);
    await awaitApplication(pass);
  } catch (error) {
    // The plan was made on an old state, and `invoke` starts it again.
    if (hasStatus(error, 404, 409)) throw error;
    outcome = outcomeOf(error);
  }
  await publishStatus(pass, outcome);
  return outcome;
}

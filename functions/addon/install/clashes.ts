import { InputError } from '../../../shared/data/errors.ts';
import type { KubeObject } from '../../../shared/kube/objects.ts';
import { VELA_ADDON } from '../kinds.ts';
import { installerOf } from '../names.ts';
import { type Pass, setCondition, waitFor } from '../pass.ts';
import { type Inventory, type Item, keyOf } from './inventory.ts';
import type { Target } from './targets.ts';

/** Refuses to write over what belongs to someone else, and says whose it is. */
export async function checkClashes(pass: Pass, targets: Target[], inventory: Inventory): Promise<void> {
  const clashes = [];
  for (const { item, kind, live } of targets) {
    const detail = live && (await claimOn(pass, live, inventory.has(keyOf(item)) || isFreeToTake(item)));
    if (kind && detail) clashes.push({ kind, ref: item, detail });
  }
  if (clashes.length === 0) return setCondition(pass, 'DefinitionConflict', false, 'NoConflict');
  const advice = pass.spec.overrideDefinitions ? '' : '. Set overrideDefinitions to take over';
  const message = `${waitFor(pass, clashes)}${advice}`;
  setCondition(pass, 'DefinitionConflict', true, 'OwnedByAnother', message);
  throw new InputError(message);
}

/** An object that nobody owns may still be the user's, and would be overwritten now and deleted later. */
function isFreeToTake({ group, kind }: Item): boolean {
  // KubeVela's own chart has views that addons replace, and a Namespace loses nothing by it.
  return kind === 'Namespace' || (group !== 'definitions' && group !== 'outputs');
}

async function claimOn(pass: Pass, live: KubeObject, needsNoOwner: boolean): Promise<string | undefined> {
  const addon = installerOf(live);
  if (addon === pass.name) return undefined;
  if (pass.spec.overrideDefinitions) {
    // Two addons that both override would take the object from each other for ever.
    const rival = addon ? await pass.kube.get(VELA_ADDON, { name: addon }) : undefined;
    const insists = rival?.spec?.overrideDefinitions && !rival.spec.suspend;
    return insists ? `belongs to addon ${addon}, which sets overrideDefinitions too` : undefined;
  }
  if (addon) return `belongs to addon ${addon}`;
  const controller = live.metadata.ownerReferences?.find((owner) => owner.controller);
  if (controller) return `belongs to ${controller.kind} ${controller.name}`;
  if (needsNoOwner) return undefined;
  const release = live.metadata.annotations?.['meta.helm.sh/release-name'];
  return release ? `belongs to Helm release ${release}` : 'exists already, and belongs to no addon';
}

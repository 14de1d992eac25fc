import { digestOf } from '../../shared/data/digest.ts';
import { sameJson } from '../../shared/data/json.ts';
import { CONFIG_MAP, SECRET } from '../../shared/kube/core-kinds.ts';
import { isDeleting, type Kind, type KubeObject, objectId } from '../../shared/kube/objects.ts';
import { RECONCILE_REQUESTED_AT } from '../../shared/pipeline/controls.ts';
import { type Facts, type Trigger, trigger } from '../../shared/pipeline/trigger.ts';
import { workloadKey } from '../../shared/pipeline/workload.ts';
import { healthOf } from './health.ts';
import { SEAL, sealOf } from './install/content.ts';
import {
  APPLICATION,
  type Application,
  coreKindOf,
  DEFINITION_KINDS,
  definitionKindOf,
  MANAGED_CLUSTER,
  VELA_ADDON,
  type VelaAddon,
} from './kinds.ts';
import {
  addonOfApplication,
  CLUSTER_SECRET_LABEL,
  installedVersionOf,
  installerOf,
  REGISTRY_CONFIG_MAP,
} from './names.ts';
import type { Stage } from './pass.ts';
import { isExact } from './source/versions.ts';

const REGISTRIES = 'addon-registries';
const JOINED_CLUSTERS = 'joined-clusters';
const applicationOf = (addon: string) => `addon-application:${addon}`;
const installedBy = (addon: string) => `addon-objects:${addon}`;

/** How long an Application gets to bring a kind or namespace that the addon's other objects are waiting for. */
const SECOND_LOOK_MS = 10_000;
const POLL_MS = 5 * 60_000;

/** Reasons whose cause may go away unseen: in a registry, a permission, a CRD or a referenced Workflow. */
const POLLED_REASONS: readonly string[] = [
  'SourceUnavailable',
  'DependencyNotReady',
  'ApplyFailed',
  'KindOrNamespaceMissing',
  'InUse',
  'Deleting',
] satisfies Stage[];

/** Whether the addon hangs on something that no watch shows. */
function needsPolling({ spec, status }: VelaAddon): boolean {
  if (spec?.suspend) return false;
  const followsRange = !spec?.source && !!spec?.version && !isExact(spec.version);
  const inventory = Object.values(status?.installedResources ?? {}).flat();
  return (
    followsRange ||
    inventory.some((entry) => (entry.deprecated ? definitionKindOf(entry) : !coreKindOf(entry))) ||
    !!status?.conditions?.some(({ reason = '' }) => POLLED_REASONS.includes(reason))
  );
}

function addonFacts(addon: VelaAddon): Facts {
  const { metadata, spec, status } = addon;
  const configMap = spec?.source?.configMap;
  const secret = spec?.parametersFrom?.secret;
  const dependencies = status?.dependencies ?? [];
  const blocked = status?.conditions?.find(
    ({ type, reason }) => type === 'AuxiliaryReady' && reason === 'KindOrNamespaceMissing',
  );
  return {
    workloads: [workloadKey(VELA_ADDON, metadata)],
    needs: [
      installedBy(metadata.name),
      ...[metadata.name, ...dependencies].map(applicationOf),
      ...(configMap ? [objectId(CONFIG_MAP, configMap)] : []),
      ...(configMap && dependencies.length === 0 ? [] : [REGISTRIES]),
      ...(secret ? [objectId(SECRET, secret)] : []),
      ...(status?.waitingFor ?? []),
      JOINED_CLUSTERS,
    ],
    state: [
      metadata.uid,
      metadata.generation,
      metadata.deletionTimestamp,
      metadata.annotations?.[RECONCILE_REQUESTED_AT],
    ],
    wakeAt: blocked?.lastTransitionTime ? Date.parse(blocked.lastTransitionTime) + SECOND_LOOK_MS : undefined,
    wakeEvery: needsPolling(addon) ? POLL_MS : undefined,
  };
}

interface State {
  /** Any difference wakes, whoever made it. */
  standing: unknown;
  /** A difference wakes unless the object is now just as Sluice wrote it. */
  content?: string | undefined;
  isSealed?: boolean;
}

function sealState(object: KubeObject): Omit<State, 'standing'> {
  const seal = sealOf(object);
  return { content: seal, isSealed: seal === object.metadata.annotations?.[SEAL] };
}

function wakes(before: Facts<State> | undefined, after: Facts<State> | undefined): boolean {
  const [was, now] = [before?.state, after?.state];
  if (!now) return true;
  if (was ? !sameJson(was.standing, now.standing) : !now.isSealed) return true;
  return !now.isSealed && was?.content !== now.content;
}

function applicationFacts(application: Application): Facts<State> {
  const { name, generation, uid } = application.metadata;
  const addon = addonOfApplication(name);
  // Any other Application matters only while it uses a definition that is to go.
  if (!addon) return { state: { standing: [uid, generation] } };
  const standing = [uid, installedVersionOf(application), isDeleting(application), healthOf(application)];
  return { provides: [applicationOf(addon)], state: { standing, ...sealState(application) } };
}

function companionFacts(object: KubeObject): Facts<State> | undefined {
  const addon = installerOf(object);
  if (!addon) return undefined;
  return { provides: [installedBy(addon)], state: { standing: [addon, isDeleting(object)], ...sealState(object) } };
}

function configMapFacts(configMap: KubeObject): Facts<State> | undefined {
  const { name, resourceVersion } = configMap.metadata;
  if (name !== REGISTRY_CONFIG_MAP) return companionFacts(configMap);
  return { provides: [REGISTRIES], state: { standing: resourceVersion } };
}

/** Nothing of a Secret's content is known here. Sluice's own writes are those that change its seal. */
const installedSecrets = trigger({
  kind: SECRET,
  metadataOnly: true,
  facts(secret) {
    const addon = installerOf(secret);
    return addon ? { provides: [installedBy(addon)], state: secret.metadata.annotations?.[SEAL] } : undefined;
  },
  wakes: (before, after) => !after?.state || before?.state === after.state,
});

function joinedClusters(kind: Kind, isJoined: (object: KubeObject) => boolean): Trigger {
  return trigger({
    kind,
    metadataOnly: true,
    facts: (object) =>
      isJoined(object) ? { provides: [JOINED_CLUSTERS], state: digestOf(object.metadata.labels ?? {}) } : undefined,
    wakes: (before, after) => before?.state !== after?.state,
  });
}

export const triggers: Trigger[] = [
  trigger({ kind: VELA_ADDON, facts: addonFacts }),
  trigger({
    kind: APPLICATION,
    facts: applicationFacts,
    // Dependents wait for an addon's Application to appear, whoever creates it.
    wakes: (before, after) => !before || wakes(before, after),
  }),
  ...DEFINITION_KINDS.map((kind) => trigger({ kind, facts: companionFacts, wakes })),
  trigger({ kind: CONFIG_MAP, facts: configMapFacts, wakes }),
  installedSecrets,
  joinedClusters(SECRET, ({ metadata }) => metadata.labels?.[CLUSTER_SECRET_LABEL] !== undefined),
  joinedClusters(MANAGED_CLUSTER, () => true),
];

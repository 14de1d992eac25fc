import * as z from 'zod';
import { CONFIG_MAP, conditionSchema, SECRET } from '../../shared/kube/core-kinds.ts';
import { type Kind, type KubeObject, objectSchema } from '../../shared/kube/objects.ts';

const text = z.string().optional();
const flag = z.boolean().optional();
const names = z.array(z.string()).optional();
const entryReference = { namespace: z.string(), name: z.string(), key: text };

/** Strict, so that a misspelt field is refused offline as kubectl would refuse it. */
const specSchema = z.strictObject({
  source: z.strictObject({ configMap: z.strictObject(entryReference) }).optional(),
  registry: text,
  version: text,
  upgradePolicy: z.enum(['Manual', 'Auto']).optional(),
  parameters: z.record(z.string(), z.unknown()).nullish(),
  parametersFrom: z.strictObject({ secret: z.strictObject({ ...entryReference, only: names }) }).optional(),
  clusters: names,
  overrideDefinitions: flag,
  skipVersionCheck: flag,
  pruneData: flag,
  deletionPolicy: z.enum(['Protect', 'Force', 'Orphan']).optional(),
  suspend: flag,
});
export type AddonSpec = z.infer<typeof specSchema>;

const inventoryEntrySchema = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: text,
  name: z.string(),
  deprecated: flag,
  deprecatedAt: text,
  accepted: text,
});
export type InventoryEntry = z.infer<typeof inventoryEntrySchema>;

const statusSchema = z.looseObject({
  phase: text,
  observedGeneration: z.number().optional(),
  lastReconciledAt: text,
  lastHandledReconcileAt: text,
  installedVersion: text,
  installedRegistry: text,
  availableVersion: text,
  availableUpgrade: text,
  resolvedSourceDigest: text,
  applicationName: text,
  applicationHealthy: flag,
  clustersInParameters: flag,
  notes: text,
  dependencies: names,
  waitingFor: names,
  installedResources: z.record(z.string(), z.array(inventoryEntrySchema)).optional(),
  conditions: z.array(conditionSchema).optional(),
});
export type AddonStatus = z.infer<typeof statusSchema>;

const velaAddonSchema = objectSchema.extend({ spec: specSchema.nullish(), status: statusSchema.optional() });
export type VelaAddon = z.infer<typeof velaAddonSchema>;
export const VELA_ADDON: Kind<VelaAddon> = {
  apiVersion: 'sluice.dev/v1alpha1',
  kind: 'VelaAddon',
  plural: 'velaaddons',
  namespaced: false,
  schema: velaAddonSchema,
};

const typedSchema = z.looseObject({
  name: text,
  type: text,
  properties: z.record(z.string(), z.unknown()).nullish(),
});
const componentSchema = typedSchema.extend({ traits: z.array(typedSchema).optional() });
const stepsSchema = z.array(typedSchema.extend({ subSteps: z.array(typedSchema).optional() })).optional();
export type Component = z.infer<typeof componentSchema>;

const applicationSchema = objectSchema.extend({
  spec: z
    .looseObject({
      components: z.array(componentSchema).optional(),
      policies: z.array(typedSchema).optional(),
      workflow: z.looseObject({ ref: text, steps: stepsSchema }).optional(),
    })
    .optional(),
  status: z
    .looseObject({
      status: text,
      observedGeneration: z.number().optional(),
      workflow: z.looseObject({ appRevision: text, suspend: flag }).optional(),
    })
    .optional(),
});
export type Application = z.infer<typeof applicationSchema>;

function velaKind<T extends KubeObject>(kind: string, schema: z.ZodType<T>, version = 'v1beta1'): Kind<T> {
  return { apiVersion: `core.oam.dev/${version}`, kind, plural: `${kind.toLowerCase()}s`, namespaced: true, schema };
}

export const APPLICATION = velaKind('Application', applicationSchema);
export const WORKFLOW = velaKind('Workflow', objectSchema.extend({ steps: stepsSchema }), 'v1alpha1');

export const MANAGED_CLUSTER: Kind = {
  apiVersion: 'cluster.open-cluster-management.io/v1',
  kind: 'ManagedCluster',
  plural: 'managedclusters',
  namespaced: false,
  schema: objectSchema,
};

function definitionKind<Type extends string>(type: Type, kind: string, annotation: string) {
  return { ...velaKind(kind, objectSchema), type, annotation: `addon.oam.dev/${annotation}` };
}

/** Each with its `type` in a CUE header, and the annotation that lists an addon's own on its Application. */
export const DEFINITION_KINDS = [
  definitionKind('component', 'ComponentDefinition', 'componentDefinitions'),
  definitionKind('trait', 'TraitDefinition', 'traitDefinitions'),
  definitionKind('policy', 'PolicyDefinition', 'policyDefinitions'),
  definitionKind('workflow-step', 'WorkflowStepDefinition', 'workflowStepDefinitions'),
];

export function definitionKindOf({ apiVersion, kind }: { apiVersion: string; kind: string }) {
  return apiVersion.startsWith('core.oam.dev/') ? DEFINITION_KINDS.find((known) => known.kind === kind) : undefined;
}

/** The kinds that any addon may have. The bridge watches them, and nobody else has reason to write in their objects. */
export function coreKindOf(type: { apiVersion: string; kind: string }): Kind | undefined {
  const kinds: Kind[] = [APPLICATION, CONFIG_MAP, SECRET];
  return (
    kinds.find(({ apiVersion, kind }) => kind === type.kind && apiVersion === type.apiVersion) ?? definitionKindOf(type)
  );
}

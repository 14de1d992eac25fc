import type { Fields } from '../go-types.ts';

const WIRING: Fields = {
  dependsOn: ['string'],
  inputs: [{ 'from!': 'string', parameterKey: 'string' }],
  outputs: [{ 'name!': 'string', 'valueFrom!': 'string' }],
};

export const COMPONENT: Fields = {
  'name!': 'string',
  'type!': 'string',
  externalRevision: 'string',
  properties: 'object',
  ...WIRING,
  traits: [{ 'type!': 'string', properties: 'object' }],
  scopes: 'strings by name',
};

const STEP: Fields = {
  name: 'string',
  'type!': 'string',
  meta: { alias: 'string' },
  if: 'string',
  timeout: 'string',
  ...WIRING,
  properties: 'object',
};

export const LABELLED: Fields = { labels: 'strings by name', annotations: 'strings by name' };

export const SKELETON: Fields = {
  metadata: { ...LABELLED, finalizers: ['string'] },
  spec: {
    components: [COMPONENT],
    policies: [{ name: 'string', 'type!': 'string', properties: 'object' }],
    workflow: {
      ref: 'string',
      mode: { steps: 'string', subSteps: 'string' },
      steps: [{ ...STEP, mode: 'string', subSteps: [STEP] }],
    },
  },
};

const REFERENCE: Fields = { name: 'string', namespace: 'string' };
const schematic: Fields = {
  cue: { template: 'string' },
  terraform: {
    configuration: 'string',
    type: 'string',
    path: 'string',
    customRegion: 'string',
    deleteResource: 'bool',
    providerRef: REFERENCE,
    writeConnectionSecretToRef: REFERENCE,
    gitCredentialsSecretReference: REFERENCE,
  },
};
const definitionRef: Fields = { name: 'string', version: 'string' };
const common: Fields = { schematic, version: 'string' };
const status: Fields = { customStatus: 'string', healthPolicy: 'string', details: 'string' };

/** What the `attributes` of a CUE definition may hold, by its `type`. */
export const ATTRIBUTES = {
  component: {
    workload: { type: 'string', definition: { apiVersion: 'string', kind: 'string' } },
    childResourceKinds: [{ apiVersion: 'string', kind: 'string', selector: 'strings by name' }],
    revisionLabel: 'string',
    podSpecPath: 'string',
    status,
    ...common,
    extension: 'object',
  },
  trait: {
    definitionRef,
    revisionEnabled: 'bool',
    workloadRefPath: 'string',
    podDisruptive: 'bool',
    appliesToWorkloads: ['string'],
    conflictsWith: ['string'],
    manageWorkload: 'bool',
    controlPlaneOnly: 'bool',
    stage: 'string',
    status,
    ...common,
    extension: 'object',
  },
  policy: { definitionRef, manageHealthCheck: 'bool', ...common },
  'workflow-step': { definitionRef, ...common },
} as const satisfies Record<string, Fields>;

import * as z from 'zod';
import { containerSchema, envVarSchema, podSpecSchema, resourcesSchema, volumeSchema } from '../kube/core-kinds.ts';
import { type Kind, type KubeObject, objectSchema, textMapSchema } from '../kube/objects.ts';
import { varSchema } from './component/var-schema.ts';
import { APPS_API } from './names.ts';

function appsKind<T extends KubeObject>(kind: string, namespaced: boolean, schema: z.ZodType<T>): Kind<T> {
  return { apiVersion: APPS_API, kind, plural: `${kind.toLowerCase()}s`, namespaced, schema };
}

const statusSchema = z.looseObject({ phase: z.string().optional(), observedGeneration: z.number().optional() });
const rolesSchema = z.array(z.looseObject({ name: z.string(), updatePriority: z.number().optional() }));

export const fileTemplateSchema = z.looseObject({
  name: z.string(),
  template: z.string().optional(),
  namespace: z.string().optional(),
  volumeName: z.string().optional(),
  externalManaged: z.boolean().optional(),
});
export type FileTemplate = z.infer<typeof fileTemplateSchema>;

const optionalText = z.string().optional();
const optionalFlag = z.boolean().optional();

const serviceEntrySchema = z.looseObject({
  name: z.string(),
  serviceName: optionalText,
  podService: optionalFlag,
  annotations: textMapSchema.optional(),
  spec: z.looseObject({ type: optionalText }).optional(),
});

const serviceRefSchema = z.looseObject({
  name: z.string(),
  namespace: optionalText,
  cluster: optionalText,
  serviceDescriptor: optionalText,
  clusterServiceSelector: z
    .looseObject({
      cluster: z.string(),
      service: z.looseObject({ component: optionalText, service: z.string(), port: optionalText }).optional(),
      podFQDNs: z.looseObject({ component: z.string(), role: optionalText }).optional(),
      credential: z.looseObject({ component: z.string(), name: z.string() }).optional(),
    })
    .optional(),
});
export type ServiceRef = z.infer<typeof serviceRefSchema>;

const serviceRefDeclarationSchema = z.looseObject({
  name: z.string(),
  optional: optionalFlag,
  serviceRefDeclarationSpecs: z
    .array(z.looseObject({ serviceKind: z.string(), serviceVersion: z.string() }))
    .optional(),
});
export type ServiceRefDeclaration = z.infer<typeof serviceRefDeclarationSchema>;

const instanceTemplateSchema = z.looseObject({
  name: z.string(),
  replicas: z.number().optional(),
  ordinals: z
    .looseObject({
      discrete: z.array(z.number()).optional(),
      ranges: z.array(z.looseObject({ start: z.number(), end: z.number() })).optional(),
    })
    .optional(),
});
export type InstanceTemplate = z.infer<typeof instanceTemplateSchema>;

const actionSchema = z.looseObject({
  exec: z
    .looseObject({ image: optionalText, container: optionalText, env: z.array(envVarSchema).optional() })
    .optional(),
});

const clusterComponentSchema = z.looseObject({
  name: z.string().optional(),
  componentDef: z.string().optional(),
  replicas: z.number().optional(),
  resources: resourcesSchema.optional(),
});

const clusterSchema = objectSchema.extend({
  spec: z.looseObject({
    componentSpecs: z.array(clusterComponentSchema).optional(),
    services: z.array(serviceEntrySchema).optional(),
    shardings: z
      .array(z.looseObject({ name: z.string(), shards: z.number().optional(), template: clusterComponentSchema }))
      .optional(),
  }),
});
export type Cluster = z.infer<typeof clusterSchema>;
export const CLUSTER = appsKind('Cluster', true, clusterSchema);

const componentSchema = objectSchema.extend({
  spec: z.looseObject({
    compDef: z.string(),
    serviceVersion: z.string().optional(),
    replicas: z.number().optional(),
    stop: z.boolean().optional(),
    annotations: textMapSchema.optional(),
    resources: resourcesSchema.optional(),
    env: z.array(envVarSchema).optional(),
    volumes: z.array(volumeSchema).optional(),
    schedulingPolicy: z.looseObject({}).optional(),
    services: z.array(serviceEntrySchema).optional(),
    serviceRefs: z.array(serviceRefSchema).optional(),
    instances: z.array(instanceTemplateSchema).optional(),
    offlineInstances: z.array(z.string()).optional(),
    sidecars: z.array(z.looseObject({ sidecarDef: z.string() })).optional(),
    persistentVolumeClaimRetentionPolicy: z.looseObject({}).optional(),
    tlsConfig: z.looseObject({ enable: z.boolean().optional() }).optional(),
    volumeClaimTemplates: z
      .array(
        z.looseObject({ name: z.string(), spec: z.looseObject({ resources: resourcesSchema.optional() }).optional() }),
      )
      .optional(),
    configs: z
      .array(
        z.looseObject({
          name: z.string().optional(),
          externalManaged: z.boolean().optional(),
          reconfigure: actionSchema.optional(),
          configMap: z.looseObject({ name: z.string().optional() }).optional(),
        }),
      )
      .optional(),
  }),
  status: statusSchema.optional(),
});
export type Component = z.infer<typeof componentSchema>;
export const COMPONENT = appsKind('Component', true, componentSchema);

const componentDefinitionSchema = objectSchema.extend({
  spec: z.looseObject({
    serviceVersion: z.string().optional(),
    labels: textMapSchema.optional(),
    annotations: textMapSchema.optional(),
    runtime: podSpecSchema,
    configs: z.array(fileTemplateSchema).optional(),
    scripts: z.array(fileTemplateSchema).optional(),
    roles: rolesSchema.optional(),
    vars: z.array(varSchema).optional(),
    services: z.array(serviceEntrySchema).optional(),
    serviceRefDeclarations: z.array(serviceRefDeclarationSchema).optional(),
    hostNetwork: z.looseObject({}).optional(),
    exporter: z.looseObject({ containerName: optionalText }).optional(),
    lifecycleActions: z.record(z.string(), actionSchema).optional(),
  }),
  status: statusSchema.optional(),
});
export type ComponentDefinition = z.infer<typeof componentDefinitionSchema>;
export const COMPONENT_DEFINITION = appsKind('ComponentDefinition', false, componentDefinitionSchema);

const sidecarDefinitionSchema = objectSchema.extend({
  spec: z.looseObject({
    containers: z.array(containerSchema),
    vars: z.array(varSchema).optional(),
    configs: z.array(fileTemplateSchema).optional(),
    scripts: z.array(fileTemplateSchema).optional(),
  }),
});
export type SidecarDefinition = z.infer<typeof sidecarDefinitionSchema>;
export const SIDECAR_DEFINITION = appsKind('SidecarDefinition', false, sidecarDefinitionSchema);

const descriptorFieldSchema = envVarSchema.omit({ name: true }).optional();
export type DescriptorField = NonNullable<z.infer<typeof descriptorFieldSchema>>;

const serviceDescriptorSchema = objectSchema.extend({
  spec: z.looseObject({
    serviceKind: z.string(),
    serviceVersion: z.string(),
    endpoint: descriptorFieldSchema,
    host: descriptorFieldSchema,
    port: descriptorFieldSchema,
    podFQDNs: descriptorFieldSchema,
    auth: z.looseObject({ username: descriptorFieldSchema, password: descriptorFieldSchema }).optional(),
  }),
  status: statusSchema.optional(),
});
export type ServiceDescriptor = z.infer<typeof serviceDescriptorSchema>;
export const SERVICE_DESCRIPTOR = appsKind('ServiceDescriptor', true, serviceDescriptorSchema);

export const labelSelectorSchema = z.looseObject({
  matchLabels: textMapSchema.optional(),
  matchExpressions: z
    .array(z.looseObject({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() }))
    .optional(),
});
export type LabelSelector = z.infer<typeof labelSelectorSchema>;

const instanceSetSchema = objectSchema.extend({
  spec: z.looseObject({
    replicas: z.number().optional(),
    selector: labelSelectorSchema,
    roles: rolesSchema.optional(),
    template: z.looseObject({
      metadata: z.looseObject({ annotations: textMapSchema.optional() }).optional(),
      spec: podSpecSchema,
    }),
  }),
});
export type InstanceSet = z.infer<typeof instanceSetSchema>;
export const INSTANCE_SET: Kind<InstanceSet> = {
  ...appsKind('InstanceSet', true, instanceSetSchema),
  apiVersion: 'workloads.kubeblocks.io/v1',
};

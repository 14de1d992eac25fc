import * as z from 'zod';
import { podSpecSchema, resourcesSchema } from '../kube/core-kinds.ts';
import { type Kind, type KubeObject, objectSchema, textMapSchema } from '../kube/objects.ts';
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

const clusterComponentSchema = z.looseObject({
  name: z.string().optional(),
  componentDef: z.string().optional(),
  replicas: z.number().optional(),
});

const clusterSchema = objectSchema.extend({
  spec: z.looseObject({
    componentSpecs: z.array(clusterComponentSchema).optional(),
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
    roles: rolesSchema.optional(),
  }),
  status: statusSchema.optional(),
});
export type ComponentDefinition = z.infer<typeof componentDefinitionSchema>;
export const COMPONENT_DEFINITION = appsKind('ComponentDefinition', false, componentDefinitionSchema);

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

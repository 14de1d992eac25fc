import * as z from 'zod';
import { type Kind, type KubeObject, objectSchema, textMapSchema } from './objects.ts';

function coreKind<T extends KubeObject>(kind: string, schema: z.ZodType<T>, apiVersion = 'v1'): Kind<T> {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true, schema };
}

const optionalText = z.string().optional();
const quantitySchema = z.union([z.string(), z.number()]);
const quantitiesSchema = z.record(z.string(), quantitySchema).nullish();
export const resourcesSchema = z.looseObject({ limits: quantitiesSchema, requests: quantitiesSchema });

const keyReferenceSchema = z.looseObject({ name: optionalText, key: z.string(), optional: z.boolean().optional() });
const sourceReferenceSchema = z.looseObject({ name: optionalText, optional: z.boolean().optional() });

export const envVarSchema = z.looseObject({
  name: z.string(),
  value: optionalText,
  valueFrom: z
    .looseObject({
      configMapKeyRef: keyReferenceSchema.optional(),
      secretKeyRef: keyReferenceSchema.optional(),
      fieldRef: z.looseObject({ fieldPath: z.string() }).optional(),
      resourceFieldRef: z
        .looseObject({ resource: z.string(), containerName: optionalText, divisor: quantitySchema.optional() })
        .optional(),
    })
    .optional(),
});
export type EnvVar = z.infer<typeof envVarSchema>;

export const containerSchema = z.looseObject({
  name: z.string(),
  image: optionalText,
  command: z.array(z.string()).optional(),
  args: z.array(z.string()).optional(),
  env: z.array(envVarSchema).optional(),
  envFrom: z
    .array(
      z.looseObject({
        prefix: optionalText,
        configMapRef: sourceReferenceSchema.optional(),
        secretRef: sourceReferenceSchema.optional(),
      }),
    )
    .optional(),
  ports: z.array(z.looseObject({ name: optionalText, containerPort: z.number() })).optional(),
  resources: resourcesSchema.optional(),
  volumeMounts: z.array(z.looseObject({ name: z.string(), mountPath: z.string(), subPath: optionalText })).optional(),
});
export type Container = z.infer<typeof containerSchema>;

export const volumeSchema = z.looseObject({
  name: z.string(),
  configMap: z.looseObject({ name: optionalText }).optional(),
});

export const podSpecSchema = z.looseObject({
  containers: z.array(containerSchema),
  initContainers: z.array(containerSchema).optional(),
  volumes: z.array(volumeSchema).optional(),
  hostNetwork: z.boolean().optional(),
});
export type PodSpec = z.infer<typeof podSpecSchema>;

export const conditionSchema = z.looseObject({
  type: z.string(),
  status: z.string(),
  reason: optionalText,
  message: optionalText,
  observedGeneration: z.number().optional(),
  lastTransitionTime: z.string().nullish(),
});
export type Condition = z.infer<typeof conditionSchema>;

const dataSchema = objectSchema.extend({ data: textMapSchema.optional(), binaryData: textMapSchema.optional() });
export type ConfigMap = z.infer<typeof dataSchema>;
export const CONFIG_MAP = coreKind('ConfigMap', dataSchema);

const secretSchema = objectSchema.extend({ data: textMapSchema.optional() });
export type Secret = z.infer<typeof secretSchema>;
export const SECRET = coreKind('Secret', secretSchema);

const serviceSchema = objectSchema.extend({
  spec: z.looseObject({
    type: optionalText,
    allocateLoadBalancerNodePorts: z.boolean().optional(),
    ports: z.array(z.looseObject({ name: optionalText, port: z.number(), nodePort: z.number().optional() })).optional(),
  }),
  status: z
    .looseObject({
      loadBalancer: z
        .looseObject({ ingress: z.array(z.looseObject({ ip: optionalText, hostname: optionalText })).optional() })
        .optional(),
    })
    .optional(),
});
export type Service = z.infer<typeof serviceSchema>;
export const SERVICE = coreKind('Service', serviceSchema);

const podSchema = objectSchema.extend({
  spec: podSpecSchema,
  status: z
    .looseObject({
      podIP: optionalText,
      podIPs: z.array(z.looseObject({ ip: z.string() })).optional(),
      conditions: z.array(conditionSchema).optional(),
    })
    .optional(),
});
export type Pod = z.infer<typeof podSchema>;
export const POD = coreKind('Pod', podSchema);

const deploymentSchema = objectSchema.extend({
  spec: z.looseObject({ replicas: z.number().optional(), template: z.looseObject({ spec: podSpecSchema }) }),
  status: z.looseObject({ replicas: z.number().optional(), updatedReplicas: z.number().optional() }).optional(),
});
export type Deployment = z.infer<typeof deploymentSchema>;
export const DEPLOYMENT = coreKind('Deployment', deploymentSchema, 'apps/v1');

export const EVENT = coreKind('Event', objectSchema);
export const LEASE = coreKind('Lease', objectSchema, 'coordination.k8s.io/v1');
export const NAMESPACE: Kind = { ...coreKind('Namespace', objectSchema), namespaced: false };

/** One decoded entry of a Secret. */
export function secretText(secret: Secret, key: string): string | undefined {
  const encoded = secret.data && Object.hasOwn(secret.data, key) ? secret.data[key] : undefined;
  return encoded === undefined ? undefined : Buffer.from(encoded, 'base64').toString();
}

import * as z from 'zod';

const optionalText = z.string().optional();
const option = z.enum(['Required', 'Optional']).optional();
export type VarOption = z.infer<typeof option>;

const namedOption = z.looseObject({ name: optionalText, option }).optional();
const roleOption = z.looseObject({ role: optionalText, option }).optional();
const keyReference = z.looseObject({ name: optionalText, key: z.string(), optional: z.boolean().optional() });

const selectorSchema = z.looseObject({
  compDef: optionalText,
  name: optionalText,
  optional: z.boolean().optional(),
  multipleClusterObjectOption: z
    .looseObject({
      strategy: z.enum(['individual', 'combined']),
      requireAllComponentObjects: z.boolean().optional(),
      combinedOption: z
        .looseObject({
          newVarSuffix: optionalText,
          flattenFormat: z.looseObject({ delimiter: optionalText, keyValueDelimiter: optionalText }).optional(),
        })
        .optional(),
    })
    .optional(),
});
/** The part of a var's source that says which components it is about. */
export type VarSelector = z.infer<typeof selectorSchema>;

const sourcesSchema = z.object({
  configMapKeyRef: keyReference,
  secretKeyRef: keyReference,
  hostNetworkVarRef: selectorSchema.extend({
    container: z.looseObject({ name: z.string(), port: namedOption }).optional(),
  }),
  serviceVarRef: selectorSchema.extend({ serviceType: option, host: option, port: namedOption, loadBalancer: option }),
  credentialVarRef: selectorSchema.extend({ username: option, password: option }),
  tlsVarRef: selectorSchema.extend({ enabled: option }),
  serviceRefVarRef: selectorSchema.extend({
    endpoint: option,
    host: option,
    port: option,
    podFQDNs: option,
    username: option,
    password: option,
  }),
  resourceVarRef: selectorSchema.extend({
    cpu: option,
    cpuLimit: option,
    memory: option,
    memoryLimit: option,
    storage: namedOption,
  }),
  componentVarRef: selectorSchema.extend({
    componentName: option,
    shortName: option,
    replicas: option,
    podNames: option,
    podFQDNs: option,
    podNamesForRole: roleOption,
    podFQDNsForRole: roleOption,
    serviceVersion: option,
  }),
  clusterVarRef: z.looseObject({ namespace: option, clusterName: option, clusterUID: option }),
});
export type VarSources = z.infer<typeof sourcesSchema>;

export const varSchema = z.looseObject({
  name: z.string(),
  value: optionalText,
  expression: optionalText,
  valueFrom: sourcesSchema.partial().loose().optional(),
});
export type VarDefinition = z.infer<typeof varSchema>;

import * as z from 'zod';
import { FORMAT_NAMES } from '../config-files/types.ts';
import { conditionSchema } from '../kube/core-kinds.ts';
import { type Kind, type KubeObject, objectSchema } from '../kube/objects.ts';
import { fileTemplateSchema, labelSelectorSchema } from './apps-kinds.ts';

function parametersKind<T extends KubeObject>(kind: string, namespaced: boolean, schema: z.ZodType<T>): Kind<T> {
  return {
    apiVersion: 'parameters.kubeblocks.io/v1alpha1',
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced,
    schema,
  };
}

const optionalText = z.string().optional();
const optionalFlag = z.boolean().optional();
const names = z.array(z.string()).optional();
const statusShape = { phase: optionalText, message: optionalText, observedGeneration: z.number().optional() };

const scriptConfigSchema = z.looseObject({ scriptConfigMapRef: z.string(), namespace: optionalText });
export type ScriptConfig = z.infer<typeof scriptConfigSchema>;

const toolSchema = z.looseObject({
  name: optionalText,
  image: optionalText,
  command: names,
  asContainerImage: optionalFlag,
  imageMappings: z.array(z.looseObject({ image: z.string(), serviceVersions: z.array(z.string()) })).optional(),
});

const reloadActionSchema = z.looseObject({
  autoTrigger: z.looseObject({}).optional(),
  unixSignalTrigger: z.looseObject({}).optional(),
  shellTrigger: z
    .looseObject({
      sync: optionalFlag,
      scriptConfig: scriptConfigSchema.optional(),
      toolsSetup: z.looseObject({ mountPoint: z.string(), toolConfigs: z.array(toolSchema).optional() }).optional(),
    })
    .optional(),
  tplScriptTrigger: scriptConfigSchema.extend({ sync: optionalFlag }).optional(),
  targetPodSelector: labelSelectorSchema.optional(),
});
export type ReloadAction = z.infer<typeof reloadActionSchema>;

const definitionSchema = objectSchema.extend({
  spec: z.looseObject({
    fileName: optionalText,
    parametersSchema: z
      .looseObject({
        cue: optionalText,
        topLevelKey: optionalText,
        schemaInJSON: z.record(z.string(), z.unknown()).optional(),
      })
      .optional(),
    reloadAction: reloadActionSchema.optional(),
    downwardAPIChangeTriggeredActions: z
      .array(
        z.looseObject({
          name: z.string(),
          mountPoint: z.string(),
          items: z.array(z.looseObject({})),
          scriptConfig: scriptConfigSchema.optional(),
        }),
      )
      .optional(),
    deletedPolicy: z.looseObject({ deletedMethod: z.string(), defaultValue: optionalText }).optional(),
    mergeReloadAndRestart: optionalFlag,
    reloadStaticParamsBeforeRestart: optionalFlag,
    staticParameters: names,
    dynamicParameters: names,
    immutableParameters: names,
  }),
  status: z.looseObject({ ...statusShape, conditions: z.array(conditionSchema).optional() }).optional(),
});
export type ParametersDefinition = z.infer<typeof definitionSchema>;
export const PARAMETERS_DEFINITION = parametersKind('ParametersDefinition', false, definitionSchema);

const rendererEntrySchema = z.looseObject({
  name: z.string(),
  templateName: optionalText,
  fileFormatConfig: z
    .looseObject({ format: z.enum(FORMAT_NAMES), iniConfig: z.looseObject({ sectionName: optionalText }).optional() })
    .optional(),
  reRenderResourceTypes: names,
});
export type RendererEntry = z.infer<typeof rendererEntrySchema>;

const rendererSchema = objectSchema.extend({
  spec: z.looseObject({
    componentDef: z.string(),
    serviceVersion: optionalText,
    parametersDefs: names,
    configs: z.array(rendererEntrySchema).optional(),
  }),
  status: z.looseObject(statusShape).optional(),
});
export type Renderer = z.infer<typeof rendererSchema>;
export const RENDERER = parametersKind('ParamConfigRenderer', false, rendererSchema);

export const customTemplateSchema = z.looseObject({
  templateRef: z.string(),
  namespace: optionalText,
  policy: z.enum(['patch', 'replace', 'none']).optional(),
});
export type CustomTemplate = z.infer<typeof customTemplateSchema>;

/** Null asks for a removal. The API server drops it, so it is met only offline. */
const valuesSchema = z.record(z.string(), z.string().nullable());

const fileParamsSchema = z.record(
  z.string(),
  z.looseObject({ content: z.string().nullish(), parameters: valuesSchema.nullish() }),
);
export type FileParams = z.infer<typeof fileParamsSchema>;

export const itemSchema = z.looseObject({
  name: z.string(),
  payload: z.record(z.string(), z.unknown()).optional(),
  configSpec: fileTemplateSchema.optional(),
  userConfigTemplates: customTemplateSchema.optional(),
  configFileParams: fileParamsSchema.optional(),
});
export type Item = z.infer<typeof itemSchema>;

const itemStatusSchema = z.looseObject({
  name: z.string(),
  phase: optionalText,
  message: optionalText,
  updateRevision: optionalText,
  lastDoneRevision: optionalText,
  reconcileDetail: z
    .looseObject({
      policy: optionalText,
      execResult: optionalText,
      currentRevision: optionalText,
      errMessage: optionalText,
      succeedCount: z.number().optional(),
      expectedCount: z.number().optional(),
    })
    .optional(),
});
export type ItemStatus = z.infer<typeof itemStatusSchema>;

const componentParameterSchema = objectSchema.extend({
  spec: z.looseObject({
    clusterName: optionalText,
    componentName: z.string(),
    configItemDetails: z.array(itemSchema).optional(),
  }),
  status: z
    .looseObject({
      ...statusShape,
      conditions: z.array(conditionSchema).optional(),
      configurationStatus: z.array(itemStatusSchema).optional(),
    })
    .optional(),
});
export type ComponentParameter = z.infer<typeof componentParameterSchema>;
export const COMPONENT_PARAMETER = parametersKind('ComponentParameter', true, componentParameterSchema);

const componentProgressSchema = z.looseObject({
  componentName: z.string(),
  phase: optionalText,
  parameterStatus: z
    .array(
      itemStatusSchema.extend({
        updatedParameters: fileParamsSchema.optional(),
        userConfigTemplates: customTemplateSchema.optional(),
      }),
    )
    .optional(),
});
export type ComponentProgress = z.infer<typeof componentProgressSchema>;

const parameterSchema = objectSchema.extend({
  spec: z.looseObject({
    clusterName: optionalText,
    componentParameters: z
      .array(
        z.looseObject({
          componentName: z.string(),
          parameters: valuesSchema.optional(),
          userConfigTemplates: z.record(z.string(), customTemplateSchema).optional(),
        }),
      )
      .optional(),
  }),
  status: z
    .looseObject({ ...statusShape, componentReconfiguringStatus: z.array(componentProgressSchema).optional() })
    .optional(),
});
export type Parameter = z.infer<typeof parameterSchema>;
export const PARAMETER = parametersKind('Parameter', true, parameterSchema);

const opsRequestSchema = objectSchema.extend({
  spec: z.looseObject({
    reconfigures: z
      .array(
        z.looseObject({
          componentName: z.string(),
          parameters: z.array(z.looseObject({ key: z.string(), value: z.string().nullish() })).optional(),
        }),
      )
      .optional(),
  }),
});
export const OPS_REQUEST = {
  ...parametersKind('OpsRequest', true, opsRequestSchema),
  apiVersion: 'operations.kubeblocks.io/v1alpha1',
};

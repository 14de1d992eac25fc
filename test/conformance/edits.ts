import { ANNOTATION, APPS_API, componentLabels } from '../../shared/kubeblocks/names.ts';
import { PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { parameterRequest } from '../support/workloads.ts';
import { isRendered } from './config.ts';
import type { EditRow } from './data.ts';
import { differences } from './differences.ts';

const annotations = { [ANNOTATION.apiVersion]: APPS_API };

function schemaOf({ schema, unbound, format }: EditRow) {
  if (schema === undefined) return undefined;
  const binding = `${format === 'ini' ? 'main' : 'configuration'}: #S\n`;
  return { topLevelKey: 'S', cue: unbound ? `#S: {\n${schema}\n}\n` : `#S: {\n${schema}\n...\n}\n${binding}` };
}

/** A one-file engine for the row, and a Cluster of it. `name` names the engine and the namespace. */
export function editObjects(row: EditRow, name: string): any[] {
  const { file, format } = row;
  const parameters = PARAMETER.apiVersion;
  const fileFormatConfig = { format, ...(format === 'ini' && { iniConfig: { sectionName: 'main' } }) };
  const container = { name: 'db', image: 'example.test/db', volumeMounts: [{ name: 'conf', mountPath: '/conf' }] };
  const objects = [
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name, namespace: 'kb-system' },
      data: { [file]: row.before, ...row.beside },
    },
    {
      apiVersion: APPS_API,
      kind: 'ComponentDefinition',
      metadata: { name, annotations },
      spec: {
        configs: [{ name: 'conf', template: name, namespace: 'kb-system', volumeName: 'conf', externalManaged: true }],
        runtime: { containers: [{ ...container, env: row.env }] },
      },
      status: { phase: 'Available', observedGeneration: 1 },
    },
    {
      apiVersion: parameters,
      kind: 'ParametersDefinition',
      metadata: { name },
      spec: { fileName: file, immutableParameters: row.immutable, parametersSchema: schemaOf(row) },
    },
    {
      apiVersion: parameters,
      kind: 'ParamConfigRenderer',
      metadata: { name },
      spec: {
        componentDef: name,
        parametersDefs: [name],
        configs: [{ name: file, templateName: 'conf', fileFormatConfig }],
      },
    },
    {
      apiVersion: APPS_API,
      kind: 'Cluster',
      metadata: { name: 'db', namespace: name, annotations },
      spec: { terminationPolicy: 'Delete', componentSpecs: [{ name: 'main', componentDef: name, replicas: 1 }] },
    },
    {
      apiVersion: APPS_API,
      kind: 'Component',
      metadata: {
        name: 'db-main',
        namespace: name,
        labels: componentLabels({ namespace: name, cluster: 'db', component: 'main' }),
        annotations: { ...annotations, [ANNOTATION.clusterUid]: '00000000-0000-0000-0000-000000000000' },
      },
      spec: { compDef: name, replicas: 1 },
    },
  ];
  return JSON.parse(JSON.stringify(objects));
}

/** The row's request, if it has one, as a list. */
export function editRequests({ set }: EditRow, namespace: string): any[] {
  return set ? [parameterRequest(namespace, 'change', set, { clusterName: 'db', componentName: 'main' })] : [];
}

/** `objects` are those in the row's namespace. The verdict is the request's, or with none the ComponentParameter's. */
export function compareEdit(row: EditRow, objects: any[], messages: string[]): string[] {
  const phase = objects.find(({ kind }) => kind === (row.set ? 'Parameter' : 'ComponentParameter'))?.status?.phase;
  const files = objects.find(isRendered)?.data;
  const refused = row.refuse !== undefined;
  const expectedFiles = refused && !row.set ? undefined : { [row.file]: row.after ?? row.before, ...row.beside };
  const found = [
    ...differences('status.phase', refused ? 'MergeFailed' : 'Finished', phase),
    ...differences('files', expectedFiles, files),
  ];
  if (refused && !messages.some((message) => message.includes(row.refuse!))) {
    found.push(`the refusal should hold "${row.refuse}"`);
  }
  return found.length > 0 ? [...found, ...messages.map((message) => `it says: ${message}`)] : [];
}

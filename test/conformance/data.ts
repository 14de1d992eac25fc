import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readManifests } from '../../infra/local/crds.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';

export interface RecordedRequest {
  name: string;
  component: string;
  file: string;
  set: Record<string, string>;
  allowed: boolean;
  /** Why `allowed` is not as recorded. */
  correction?: string;
  kubeblocks: {
    phase?: string;
    changed?: string[];
    policy?: string | null;
    reloadCalls?: number;
    reloaded?: Record<string, string> | null;
    restarted?: boolean;
  };
}

export interface Case {
  name: string;
  engine: Engine;
  input: any[];
  expected: any[];
  /** Absent where the case ran without InstanceSets. */
  sidecar: any[] | undefined;
  requests: RecordedRequest[];
}

export interface Engine {
  name: string;
  definitions: any[];
  renderers: any[];
  schemas: Record<string, unknown>;
  cases: Case[];
}

export interface EditRow {
  name: string;
  file: string;
  format: string;
  before: string;
  after?: string;
  refuse?: string;
  set?: Record<string, string>;
  schema?: string;
  unbound?: boolean;
  immutable?: string[];
  beside?: Record<string, string>;
  env?: object[];
}

function subfolders(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
}

export function readEngines(root: string): Engine[] {
  return subfolders(root).map((name) => {
    const folder = join(root, name);
    const engine: Engine = {
      name,
      definitions: readManifests(join(folder, 'definitions.yaml')),
      renderers: readManifests(join(folder, 'renderers.expected.yaml')),
      schemas: JSON.parse(readFileSync(join(folder, 'schemas.expected.json'), 'utf8')),
      cases: [],
    };
    engine.cases = subfolders(folder).map((caseName) => readCase(engine, join(folder, caseName), caseName));
    return engine;
  });
}

function readCase(engine: Engine, folder: string, caseName: string): Case {
  const name = `${engine.name}/${caseName}`;
  const [sidecar, requests] = [join(folder, 'sidecar.expected.yaml'), join(folder, 'requests.jsonl')];
  const lines = existsSync(requests) ? readFileSync(requests, 'utf8').split('\n').filter(Boolean) : [];
  return {
    name,
    engine,
    input: readManifests(join(folder, 'input.yaml')),
    expected: readManifests(join(folder, 'expected.yaml')),
    sidecar: existsSync(sidecar) ? readManifests(sidecar) : undefined,
    requests: lines.map((line, at) => {
      const request = JSON.parse(line);
      const correction = request.allowed ? brokenBound(engine, request) : undefined;
      const title = `${name}/request-${at + 1} ${JSON.stringify(request.set)} (${request.kind})`;
      return { ...request, name: title, ...(correction && { allowed: false, correction }) };
    }),
  };
}

/**
 * `allowed` is defined as the verdict of the engine's schema. Where the recorded schema says otherwise of a number, the
 * two recordings cannot both be met, and the schema decides.
 */
function brokenBound({ definitions, schemas }: Engine, { file, set }: RecordedRequest): string | undefined {
  const names = ofKind(definitions, 'ParametersDefinition').flatMap(({ metadata, spec }) =>
    spec.fileName === file ? metadata.name : [],
  );
  for (const [key, value] of Object.entries(set)) {
    const fields = names.map((name) => (schemas[name] as any)?.properties.spec.properties?.[key] ?? {});
    if (
      fields.length > 0 &&
      fields.every(({ minimum, maximum }) => Number(value) < minimum || Number(value) > maximum)
    ) {
      return `recorded as allowed, but the recorded schema allows ${fields[0].minimum} to ${fields[0].maximum}`;
    }
  }
  return undefined;
}

export function readEdits(root: string): EditRow[] {
  const path = join(root, 'edits.yaml');
  const rows = parseYaml(readFileSync(path, 'utf8'), path) as EditRow[];
  return rows.map((row, at) => ({ ...row, file: row.file ?? 'app.conf', name: `edits/${at + 1} ${row.name}` }));
}

export function ofKind(objects: readonly any[], kind: string): any[] {
  return objects.filter((object) => object.kind === kind);
}

export function idOf({ kind, metadata }: any): string {
  return `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`;
}

export function clusterOf(recorded: Case): any {
  return ofKind(recorded.input, 'Cluster')[0];
}

/** The Component with this short name, or the shards of this sharding. */
export function componentsNamed(recorded: Case, name: string): any[] {
  return ofKind(recorded.input, 'Component').filter(({ metadata: { labels } }) =>
    [labels[LABEL.component], labels[LABEL.sharding]].includes(name),
  );
}

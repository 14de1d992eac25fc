import { diffConfig, parseConfig } from '../../shared/config-files/index.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import { parameterRequest, type ReloadCall } from '../support/workloads.ts';
import { fileSpecOf, isRendered, messagesIn } from './config.ts';
import { type Case, clusterOf, componentsNamed, type RecordedRequest } from './data.ts';
import { differences } from './differences.ts';

/** The text of every rendered file, by `component/file`. */
export type Files = Record<string, string>;

export function filesIn(objects: any[]): Files {
  return Object.fromEntries(
    objects
      .filter(isRendered)
      .flatMap(({ metadata, data = {} }) =>
        Object.entries<string>(data).map(([name, text]) => [`${metadata.labels[LABEL.component]}/${name}`, text]),
      ),
  );
}

export function manifestOf(recorded: Case, request: RecordedRequest, namespace: string, name: string) {
  const target = { clusterName: clusterOf(recorded).metadata.name, componentName: request.component };
  return parameterRequest(namespace, name, request.set, target);
}

function unquoted(text: string | undefined): string | undefined {
  return text?.replace(/^(["'])(.*)\1$/, '$2');
}

/** Where a file of the request's component is among `Files`: once for each shard. */
function pathsOf(recorded: Case, component: string, file: string): string[] {
  return componentsNamed(recorded, component).map(({ metadata }) => `${metadata.labels[LABEL.component]}/${file}`);
}

function holdsValues(recorded: Case, { component, file, set }: RecordedRequest, text = ''): boolean {
  const parsed = parseConfig(fileSpecOf(recorded, component, file)!, text);
  return Object.entries(set).every(([key, value]) => {
    const setting = parsed.get(key);
    if (typeof setting?.value === 'boolean') return String(setting.value) === value.toLowerCase();
    return typeof setting?.value === 'number'
      ? setting.value === Number(value)
      : unquoted(setting?.text) === unquoted(value);
  });
}

/** Whether the request should leave everything as it is: it is refused, or the recorded file has its values. */
function changesNothing(recorded: Case, request: RecordedRequest): boolean {
  const files = filesIn(recorded.expected);
  const paths = pathsOf(recorded, request.component, request.file);
  return !request.allowed || paths.every((path) => holdsValues(recorded, request, files[path]));
}

/** The verdict, and what became of the files. */
export function compareMerge(recorded: Case, request: RecordedRequest, status: any, before: Files, after: Files) {
  const { component, file, set, allowed } = request;
  const verdict = { MergeFailed: 'refused', Running: 'accepted', Finished: 'accepted' }[status?.phase as string];
  if (verdict !== (allowed ? 'accepted' : 'refused')) {
    return [`should be ${allowed ? 'accepted' : 'refused'}, but is ${status?.phase}: ${messagesIn(status).join('; ')}`];
  }
  if (!allowed && !Object.keys(set).some((key) => status.message?.includes(key))) {
    return [`the refusal does not name the key: ${status.message}`];
  }
  if (changesNothing(recorded, request)) return differences('unchanged files', before, after);

  const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  const expectedChanges = request.kubeblocks.changed?.flatMap((name) => pathsOf(recorded, component, name));
  const found = differences('changed', expectedChanges?.sort(), changed.sort());
  for (const path of pathsOf(recorded, component, file)) {
    const moved = diffConfig(fileSpecOf(recorded, component, file)!, before[path] ?? '', after[path] ?? '');
    if (holdsValues(recorded, request, after[path]) && moved.length === Object.keys(set).length) continue;
    found.push('the file should gain these values and no others', ...differences(path, before[path], after[path]));
  }
  return found;
}

export interface Rollout {
  phase: string;
  policy: string | null;
  calls: ReloadCall[];
  restarted: boolean;
}

export function compareRollout(recorded: Case, request: RecordedRequest, { calls, ...actual }: Rollout): string[] {
  const { phase, policy, reloadCalls, reloaded, restarted } = request.kubeblocks;
  const expected = changesNothing(recorded, request)
    ? { phase: request.allowed ? 'Finished' : 'MergeFailed', policy: null, reloadCalls: 0, restarted: false }
    : { phase, policy, reloadCalls, restarted };
  // KubeBlocks lower-cases some keys.
  const params = Object.entries(reloaded ?? {}).map(([key, value]) => [
    Object.keys(request.set).find((asked) => asked.toLowerCase() === key.toLowerCase()) ?? key,
    value,
  ]);
  return [
    ...differences('rollout', expected, { ...actual, reloadCalls: calls.length }),
    ...calls.flatMap((call) => [
      ...differences('reloaded', Object.fromEntries(params), call.params),
      ...differences('reloaded file', request.file, call.configFile),
    ]),
  ];
}

import { randomBytes } from 'node:crypto';
import { InputError } from '../../shared/data/errors.ts';
import { connect } from '../../shared/kube/connect.ts';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import { describeObject } from '../../shared/kube/objects.ts';
import { CLUSTER, type Cluster } from '../../shared/kubeblocks/apps-kinds.ts';
import { hasEnded, UNSET } from '../../shared/kubeblocks/controls.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import { PARAMETER, type Parameter } from '../../shared/kubeblocks/parameter-kinds.ts';
import { isSuspended } from '../../shared/pipeline/controls.ts';
import { follow, Watched } from '../follow.ts';
import type { ReportOptions, WaitOptions } from '../options.ts';
import { CommandFailure, print, printJson, reportProblems, tell } from '../output.ts';
import { existing, parseTarget, type Target } from '../scope.ts';
import { describeRollout } from './progress.ts';

export interface RequestOptions extends ReportOptions, WaitOptions {
  dryRun?: boolean;
}

/** By key, a value, or undefined to remove its override. */
type Values = Map<string, string | undefined>;

/** Tells one invocation's Parameter from a Cluster's whole history, so that it can be watched alone. */
const REQUEST_LABEL = 'sluice.dev/request';

/** `sluice set`. */
export function set(target: string, assignments: readonly string[], options: RequestOptions): Promise<void> {
  const entries = assignments.map((assignment, at): [string, string] => {
    const equals = assignment.indexOf('=');
    // It is not quoted, since it may be a value that lost its key.
    if (equals < 1) throw new InputError(`setting ${at + 1} is not key=value, with no space around the =`);
    return [assignment.slice(0, equals), assignment.slice(equals + 1)];
  });
  return request(target, entries, options);
}

/** `sluice unset`. */
export function unset(target: string, keys: readonly string[], options: RequestOptions): Promise<void> {
  if (keys.some((key) => key === '' || key.includes('='))) throw new InputError('unset takes keys, without values');
  return request(
    target,
    keys.map((key) => [key, undefined]),
    options,
  );
}

async function request(targetText: string, entries: [string, string | undefined][], options: RequestOptions) {
  const values: Values = new Map();
  for (const [key, value] of entries) {
    if (values.has(key) && values.get(key) !== value) throw new InputError(`${key} is given two values`);
    values.set(key, value);
  }
  const { client, namespace } = await connect(options);
  const target = parseTarget(targetText, options.namespace ?? namespace);
  const preview = options.dryRun ? (await import('./preview.ts')).Preview.of(client, options.showSecrets) : undefined;
  const cluster = await existing(preview?.client ?? client, CLUSTER, target);
  const component =
    target.component ??
    soleComponent(cluster) ??
    (await (await import('./find-component.ts')).findComponent(preview ?? client, target, values));
  const parameter = parameterFor(target, component, values);
  if (preview) return (await import('./dry-run.ts')).dryRun(preview, target, PARAMETER, parameter, options.output);

  const created = await client.create(PARAMETER, parameter);
  const name = describeObject(PARAMETER, parameter.metadata);
  if (isSuspended(cluster))
    tell(`The Cluster is suspended, so this waits for \`sluice resume cluster ${target.name}\`.`);
  if (!options.wait) return options.output === 'json' ? printJson(created) : print(`${name} created`);
  tell(`${name} created`);
  const ended = await followRequest(client, parameter, options.timeout);
  const { phase, message = '' } = ended.status ?? {};
  if (options.output === 'json') printJson(ended);
  else if (phase === 'Finished') print(progressOf(ended));
  reportProblems(phase === 'Finished' ? [] : [`${phase}: ${message}`]);
}

function soleComponent({ spec: { componentSpecs = [], shardings = [], topology, clusterDef } }: Cluster) {
  const [first, second] = [...componentSpecs, ...shardings];
  // A ClusterDefinition can add components that the Cluster does not list.
  return second || topology || clusterDef ? undefined : first?.name;
}

/** Requests of one second are merged by name, so a name starts with the time, in the same way for set and unset. */
function parameterFor({ namespace, name: cluster }: Target, componentName: string, values: Values): Parameter {
  const id = `${new Date().toISOString().replace(/\D/g, '')}-${randomBytes(2).toString('hex')}`;
  const assigned = [...values].filter((entry): entry is [string, string] => entry[1] !== undefined);
  const isUnset = assigned.length === 0;
  return {
    apiVersion: PARAMETER.apiVersion,
    kind: PARAMETER.kind,
    metadata: {
      namespace,
      name: `${cluster}-${id}`,
      labels: { [LABEL.cluster]: cluster, [REQUEST_LABEL]: id },
      annotations: isUnset ? { [UNSET]: JSON.stringify({ [componentName]: [...values.keys()] }) } : undefined,
    },
    spec: {
      clusterName: cluster,
      componentParameters: [{ componentName, parameters: isUnset ? undefined : Object.fromEntries(assigned) }],
    },
  };
}

function followRequest(client: HttpClient, { metadata }: Parameter, timeout: number): Promise<Parameter> {
  const requests = new Watched(PARAMETER, { namespace: metadata.namespace, labels: metadata.labels });
  const subject = describeObject(PARAMETER, metadata);
  return follow<Parameter>(client, {
    subject,
    timeout,
    collections: [requests],
    look() {
      const present = requests.named(metadata.name);
      if (!present) throw new CommandFailure(`${subject} was deleted before it ended`);
      return hasEnded(present) ? { result: present } : { progress: present.status && progressOf(present) };
    },
  });
}

function progressOf({ status }: Parameter): string {
  const components = (status?.componentReconfiguringStatus ?? []).flatMap(({ componentName, parameterStatus = [] }) =>
    parameterStatus.flatMap(({ reconcileDetail }) => {
      const rollout = describeRollout(reconcileDetail);
      return rollout ? `${componentName} ${rollout}` : [];
    }),
  );
  return [status?.phase ?? 'Pending', [...new Set(components)].join(', '), status?.message].filter(Boolean).join(': ');
}

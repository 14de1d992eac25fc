import { InputError, within } from '../../data/errors.ts';
import { renderTemplate } from '../../go-template/index.ts';
import type { EnvVar } from '../../kube/core-kinds.ts';
import type { SidecarDefinition } from '../apps-kinds.ts';
import { usesHostNetwork } from './host-network.ts';
import { referents } from './referents.ts';
import {
  allSettled,
  type ComponentScope,
  clusterUid,
  type Member,
  MissingObject,
  repeatable,
  withinAsync,
} from './scope.ts';
import type { VarDefinition, VarSelector } from './var-schema.ts';
import {
  componentVar,
  credentialVar,
  hostNetworkVar,
  resourceVar,
  serviceRefVar,
  serviceVar,
  tlsVar,
  type VarValue,
} from './var-sources.ts';

/** Characters in one var once its references are filled in. A ConfigMap holds no more. */
export const MAX_VALUE_LENGTH = 1024 * 1024;

const REFERENCE = /\$?\$\(([^)]{1,253})\)/g;

type Vars = Map<string, VarValue>;
type Named = [name: string, value: VarValue];

/** The vars that templates see, by name. */
export async function templateVars(scope: ComponentScope): Promise<Record<string, string>> {
  const vars = await resolve(scope, scope.subject.componentDefinition.spec.vars ?? [], true);
  const visible = [...vars].filter(([, { credential }]) => !credential);
  return Object.fromEntries(visible.map(([name]) => [name, expand(name, vars, ({ credential }) => !credential)]));
}

/**
 * The vars that containers get in `env`: references to Secrets, and values that still hold a `$(NAME)` for Kubernetes
 * to fill. All others reach them through the component's env ConfigMap, so nothing confidential is spelt out here.
 */
export async function varEnvironment(scope: ComponentScope, sidecars: SidecarDefinition[]): Promise<EnvVar[]> {
  const definitions = [scope.subject.componentDefinition, ...sidecars].flatMap(({ spec }) => spec.vars ?? []);
  const credentials = definitions.filter(isCredential).map(({ name, valueFrom }) => ({ name, valueFrom }));
  // Most engines have no var that can hold a reference, and then the others need not be read.
  const vars = await resolve(scope, definitions.some(mayHoldReference) ? definitions : credentials, false);
  const open = ({ credential, secret }: VarValue) => !credential && !secret;
  const unfilled = [...vars].filter(
    ([name, found]) => open(found) && expand(name, vars, () => true).search(REFERENCE) >= 0,
  );
  return [
    ...unfilled.map(([name]) => {
      const value = expand(name, vars, open);
      // A var that is nothing but a reference to a Secret's var is another name for it.
      const valueFrom = /^\$\(.*\)$/.test(vars.get(name)?.value ?? '')
        ? vars.get(value.slice(2, -1))?.valueFrom
        : undefined;
      return valueFrom ? { name, valueFrom } : { name, value };
    }),
    ...[...vars].flatMap(([name, { valueFrom }]) => (valueFrom ? [{ name, valueFrom }] : [])),
  ];
}

function mayHoldReference({ value, expression, valueFrom }: VarDefinition): boolean {
  return `${value} ${expression}`.includes('$(') || valueFrom?.configMapKeyRef !== undefined;
}

function isCredential({ valueFrom = {} }: VarDefinition): boolean {
  const { credentialVarRef, secretKeyRef, serviceRefVarRef } = valueFrom;
  return Boolean(credentialVarRef ?? secretKeyRef ?? serviceRefVarRef?.username ?? serviceRefVarRef?.password);
}

/** Sources, then expressions. Without `verify`, a required account Secret is referred to unread. */
async function resolve(scope: ComponentScope, definitions: VarDefinition[], verify: boolean): Promise<Vars> {
  const placeOf = ({ name }: VarDefinition) =>
    `ComponentDefinition ${scope.subject.component.spec.compDef}: var ${name}`;
  const sourced = await allSettled(
    definitions.map((definition) => withinAsync(placeOf(definition), () => fromSource(scope, definition, verify))),
  );
  const vars: Vars = new Map(sourced.flat());
  for (const definition of definitions) within(placeOf(definition), () => applyExpression(scope, definition, vars));
  return vars;
}

async function fromSource(scope: ComponentScope, definition: VarDefinition, verify: boolean): Promise<Named[]> {
  const { name, value = '', valueFrom } = definition;
  if (!valueFrom) return [[name, { value }]];
  const { subject } = scope;
  const each = <Source extends VarSelector>(
    source: Source,
    read: (member: Member, source: Source) => Promise<VarValue | undefined>,
  ) => fromReferents(name, source, referents(subject, source), (member) => read(member, source));
  const { configMapKeyRef, secretKeyRef, hostNetworkVarRef, serviceVarRef, credentialVarRef } = valueFrom;
  const { tlsVarRef, serviceRefVarRef, resourceVarRef, componentVarRef, clusterVarRef } = valueFrom;
  if (configMapKeyRef || secretKeyRef) {
    const text = await scope.keyText(subject.id.namespace, configMapKeyRef ? { configMapKeyRef } : { secretKeyRef });
    if (text === undefined) return [];
    if (configMapKeyRef || !secretKeyRef) return [[name, { value: text }]];
    return [
      [name, { credential: true, valueFrom: { secretKeyRef: { name: secretKeyRef.name, key: secretKeyRef.key } } }],
    ];
  }
  if (hostNetworkVarRef) {
    const found = await each(hostNetworkVarRef, (member, source) => hostNetworkVar(scope, member, source));
    return found.length === 0 && value && !(await usesHostNetwork(scope, subject)) ? [[name, { value }]] : found;
  }
  if (serviceVarRef) return each(serviceVarRef, (member, source) => serviceVar(scope, member, source));
  if (credentialVarRef) return each(credentialVarRef, (member, source) => credentialVar(scope, member, source, verify));
  if (tlsVarRef) return each(tlsVarRef, tlsVar);
  if (serviceRefVarRef) return each(serviceRefVarRef, (_, source) => serviceRefVar(scope, source));
  if (resourceVarRef) return each(resourceVarRef, resourceVar);
  if (componentVarRef) return each(componentVarRef, (member, source) => componentVar(scope, member, source));
  if (clusterVarRef?.namespace) return [[name, { value: subject.id.namespace }]];
  if (clusterVarRef?.clusterName) return [[name, { value: subject.id.cluster }]];
  return clusterVarRef?.clusterUID ? [[name, { value: clusterUid(subject) }]] : [];
}

async function fromReferents(
  name: string,
  { optional, multipleClusterObjectOption: several }: VarSelector,
  members: Member[],
  read: (member: Member) => Promise<VarValue | undefined>,
): Promise<Named[]> {
  const tolerate = (error: unknown) => {
    if (!(optional && error instanceof MissingObject)) throw error;
    return undefined;
  };
  const values = await allSettled(members.map((member) => read(member).catch(tolerate)));
  const first = values.find(Boolean);
  if (!first) return [];
  if (members.length === 1) return [[name, first]];
  const blank = { value: '', credential: first.credential };
  const found = members.map(({ id }, at): Named => [id.component, values[at] ?? blank]);
  if (several?.strategy === 'individual') {
    const suffixed = found.map(
      ([component, value]): Named => [`${name}_${component.toUpperCase().replaceAll('-', '_')}`, value],
    );
    return [[name, blank], ...suffixed];
  }
  if (first.valueFrom) throw new InputError('references to Secrets cannot be combined; use the strategy individual');
  const { newVarSuffix, flattenFormat } = several?.combinedOption ?? {};
  const { delimiter = ',', keyValueDelimiter = ':' } = flattenFormat ?? {};
  const value = found.map(([component, { value }]) => `${component}${keyValueDelimiter}${value}`).join(delimiter);
  return newVarSuffix
    ? [
        [name, blank],
        [`${name}_${newVarSuffix}`, { ...first, value }],
      ]
    : [[name, { ...first, value }]];
}

function applyExpression(scope: ComponentScope, { name, expression }: VarDefinition, vars: Vars): void {
  const current = vars.get(name);
  if (expression === undefined || current?.valueFrom) return;
  const literals = [...vars].flatMap(([key, { value, secret }]) =>
    value === undefined ? [] : [{ key: key.replaceAll('-', '_'), value, secret }],
  );
  const data = Object.fromEntries(literals.map(({ key, value }) => [key, value]));
  const value = renderTemplate('expression', expression, data, repeatable(scope.subject, `var ${name}`));
  const secret = literals.some((used) => used.secret && (expression.includes(used.key) || value.includes(used.value)));
  if (secret) scope.kube.secrets.add(value);
  vars.set(name, { value, secret, credential: current?.credential });
}

/** A var's value with each `$(NAME)` of a `visible` var filled in, once and without recursion. */
function expand(name: string, vars: Vars, visible: (referent: VarValue) => boolean): string {
  let length = 0;
  return (vars.get(name)?.value ?? '').replace(REFERENCE, (reference, key: string) => {
    if (reference.startsWith('$$')) return reference.slice(1);
    const referent = vars.get(key);
    const text = referent && visible(referent) ? (referent.value ?? reference) : reference;
    length += text.length;
    if (length > MAX_VALUE_LENGTH)
      throw new InputError(`var ${name} is longer than the limit of ${MAX_VALUE_LENGTH} characters`);
    return text;
  });
}

import { InputError } from '../../data/errors.ts';
import { type EnvVar, SECRET, SERVICE, secretText } from '../../kube/core-kinds.ts';
import { describeObject } from '../../kube/objects.ts';
import { wholeUnits } from '../../kube/quantity.ts';
import { Waiting } from '../../pipeline/outcome.ts';
import { COMPONENT } from '../apps-kinds.ts';
import { fullName } from '../names.ts';
import { hostPort, usesHostNetwork } from './host-network.ts';
import { podAddresses, podNames, podNamesForRoles } from './pod-names.ts';
import { type ComponentScope, type Member, MissingObject } from './scope.ts';
import { accountSecretName, serviceReferences } from './service-references.ts';
import { componentServices, loadBalancerAddress, servicePort } from './services.ts';
import type { VarOption, VarSources } from './var-schema.ts';

/** A var's value, or the reference by which a pod gets it. */
export interface VarValue extends Pick<EnvVar, 'value' | 'valueFrom'> {
  /** Pods get it, and templates do not. */
  credential?: boolean;
  /** The value is, or was made from, something confidential. */
  secret?: boolean;
}

/** What a source gives for one component. Undefined is an absence that it tolerates. */
type Reading = Promise<VarValue | undefined>;

function field(value: string | undefined, option: VarOption, missing: () => Error): VarValue | undefined {
  if (value !== undefined) return { value };
  if (option === 'Optional') return undefined;
  throw missing();
}

function lacks({ component }: Member, what: string): () => Error {
  return () => new InputError(`${describeObject(COMPONENT, component.metadata)} has no ${what}`);
}

export async function componentVar(
  scope: ComponentScope,
  member: Member,
  source: VarSources['componentVarRef'],
): Reading {
  const { id, component } = member;
  if (source.componentName) return { value: fullName(id) };
  if (source.shortName) return { value: id.component };
  if (source.replicas) return { value: String(component.spec.replicas ?? 1) };
  if (source.podNames) return { value: podNames(member).join(',') };
  if (source.podFQDNs) return { value: podAddresses(scope, id, podNames(member)) };
  const roled = source.podNamesForRole ?? source.podFQDNsForRole;
  if (roled) {
    const pods = await podNamesForRoles(scope, id, roled.role ?? '');
    return { value: source.podNamesForRole ? pods.join(',') : podAddresses(scope, id, pods) };
  }
  return source.serviceVersion && { value: component.spec.serviceVersion ?? '' };
}

export async function resourceVar(member: Member, source: VarSources['resourceVarRef']): Reading {
  const { resources, volumeClaimTemplates } = member.component.spec;
  const amount = (quantity: string | number = 0) => ({ value: String(wholeUnits(quantity)) });
  if (source.cpu) return amount(resources?.requests?.cpu);
  if (source.cpuLimit) return amount(resources?.limits?.cpu);
  if (source.memory) return amount(resources?.requests?.memory);
  if (source.memoryLimit) return amount(resources?.limits?.memory);
  if (!source.storage) return undefined;
  const claim = volumeClaimTemplates?.find(({ name }) => name === source.storage?.name);
  return amount(claim?.spec?.resources?.requests?.storage);
}

export async function tlsVar(member: Member, source: VarSources['tlsVarRef']): Reading {
  const { tlsConfig } = member.component.spec;
  return (
    source.enabled && field(tlsConfig && String(tlsConfig.enable ?? false), source.enabled, lacks(member, 'tlsConfig'))
  );
}

export async function credentialVar(
  scope: ComponentScope,
  { id }: Member,
  source: VarSources['credentialVarRef'],
  verify: boolean,
): Reading {
  const key = source.username ? 'username' : 'password';
  const ref = { namespace: id.namespace, name: accountSecretName(id, source.name ?? '') };
  if (!source[key]) return undefined;
  if (verify || source.optional || source[key] === 'Optional') {
    const missing = () => new Waiting(`${describeObject(SECRET, ref)} has no key ${key}`);
    if (!field(secretText(await scope.require(SECRET, ref), key), source[key], missing)) return undefined;
  }
  return { credential: true, valueFrom: { secretKeyRef: { name: ref.name, key } } };
}

export async function serviceVar(scope: ComponentScope, member: Member, source: VarSources['serviceVarRef']): Reading {
  const found = await componentServices(scope, member, source.name);
  const { services } = found;
  const names = services.map(({ metadata }) => metadata.name).join(',');
  const missing = (what: string) => () =>
    new Waiting(`${describeObject(SERVICE, { namespace: member.id.namespace, name: names })} has no ${what}`);
  if (source.serviceType) return { value: services[0]?.spec.type ?? 'ClusterIP' };
  const balanced = source.loadBalancer && services.some(({ spec }) => spec.type === 'LoadBalancer');
  if (source.host && !balanced) return { value: names };
  if (source.port && !source.host) {
    const { name, option } = source.port;
    return field(servicePort(found, name), option, missing(name ? `port ${name}` : 'single port'));
  }
  const option = source.host ?? source.loadBalancer;
  return option && field(loadBalancerAddress(found), option, missing('load balancer address'));
}

export async function hostNetworkVar(
  scope: ComponentScope,
  member: Member,
  source: VarSources['hostNetworkVarRef'],
): Reading {
  const { container } = source;
  if (!container?.port) return undefined;
  if (!(await usesHostNetwork(scope, member))) {
    throw new MissingObject(`${describeObject(COMPONENT, member.component.metadata)} is not on the host network`);
  }
  const port = await hostPort(scope, member.id, container.name, container.port.name ?? '');
  return typeof port === 'string' ? { value: port } : field(undefined, container.port.option, () => port);
}

export async function serviceRefVar(scope: ComponentScope, source: VarSources['serviceRefVarRef']): Reading {
  const reference = (await serviceReferences(scope)).get(source.name ?? '');
  if (!reference && source.optional) return undefined;
  if (!reference) throw lacks(scope.subject, `serviceRef ${source.name}`)();
  const key = (['endpoint', 'host', 'port', 'podFQDNs', 'username', 'password'] as const).find((name) => source[name]);
  if (!key) return undefined;
  const { spec } = reference.descriptor;
  const credential = key === 'username' || key === 'password';
  const given = credential ? spec.auth?.[key] : spec[key];
  if (!given) return field(undefined, source[key], lacks(scope.subject, `${key} in serviceRef ${source.name}`));
  if (credential && given.valueFrom) return { credential, valueFrom: given.valueFrom };
  return { value: given.value ?? '', credential, secret: credential || reference.fromSecret.includes(key) };
}

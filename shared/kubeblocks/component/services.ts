import { InputError } from '../../data/errors.ts';
import { compareText } from '../../data/json.ts';
import { SERVICE, type Service } from '../../kube/core-kinds.ts';
import type { ObjectRef } from '../../kube/objects.ts';
import { type ComponentId, componentLabels, fullName } from '../names.ts';
import { namesakesTag } from './namesakes.ts';
import { type ComponentScope, type Member, present } from './scope.ts';

/** One Service, or the per-pod Services that stand in for it, in order of name. */
export interface Services {
  services: Service[];
  perPod: boolean;
}

export function podServicesTag(id: ComponentId): string {
  return `pod-services/${id.namespace}/${fullName(id)}`;
}

export function isPodService({ name }: ObjectRef): boolean {
  return /-\d+$/.test(name);
}

/** The Services behind an entry of the `services` of a member's ComponentDefinition. */
export async function componentServices(scope: ComponentScope, member: Member, entry = ''): Promise<Services> {
  const { id } = member;
  const suffix = entry === '' || entry === 'headless' ? entry : await declaredSuffix(scope, member, entry);
  const ref = { namespace: id.namespace, name: suffix ? `${fullName(id)}-${suffix}` : fullName(id) };
  const service = await scope.find(SERVICE, ref, namesakesTag(SERVICE, member.component.metadata));
  if (!service && entry !== 'headless') {
    const services = (await podServices(scope, id)).filter(({ metadata }) => metadata.name.startsWith(`${ref.name}-`));
    if (services.length > 0) return { services, perPod: true };
  }
  return { services: [present(SERVICE, ref, service)], perPod: false };
}

async function declaredSuffix(scope: ComponentScope, member: Member, entry: string): Promise<string> {
  const { metadata, spec } = await scope.definitionOf(member);
  const declared = spec.services?.find(({ name }) => name === entry);
  if (declared) return declared.serviceName ?? '';
  const names = ['headless', ...(spec.services ?? []).map(({ name }) => name)];
  throw new InputError(`ComponentDefinition ${metadata.name} has no service ${entry}, only ${names.join(', ')}`);
}

function podServices(scope: ComponentScope, id: ComponentId): Promise<Service[]> {
  const { kube, subject } = scope;
  scope.inputs.add(podServicesTag(id));
  return scope.once(podServicesTag(id), async () => {
    const options = { namespace: id.namespace, labels: componentLabels(id) };
    const sameCluster = id.namespace === subject.id.namespace && id.cluster === subject.id.cluster;
    const services = await (sameCluster ? kube.related(SERVICE, options, isPodService) : kube.list(SERVICE, options));
    return services
      .filter(({ metadata }) => isPodService(metadata))
      .sort((left, right) => compareText(left.metadata.name, right.metadata.name));
  });
}

/** The port by which clients reach the Service: its node port, if it is exposed on one. */
export function servicePort(found: Services, name = ''): string | undefined {
  return valueOfEach(found, ({ spec: { ports = [], type, allocateLoadBalancerNodePorts } }) => {
    const only = ports.length === 1 && !(name && ports[0]?.name) ? ports[0] : undefined;
    const port = only ?? ports.find((candidate) => candidate.name === name);
    const onNode = type === 'NodePort' || (type === 'LoadBalancer' && allocateLoadBalancerNodePorts);
    return port && String((onNode && port.nodePort) || port.port);
  });
}

export function loadBalancerAddress(found: Services): string | undefined {
  return valueOfEach(found, ({ spec, status }) => {
    const ingress = spec.type === 'LoadBalancer' ? status?.loadBalancer?.ingress?.[0] : undefined;
    return ingress?.ip || ingress?.hostname;
  });
}

/** For per-pod Services, `service:value` pairs, and nothing unless each has a value. */
function valueOfEach({ services, perPod }: Services, read: (service: Service) => string | undefined) {
  const values = services.map(read);
  if (!values.every(Boolean)) return undefined;
  return perPod ? services.map(({ metadata }, at) => `${metadata.name}:${values[at]}`).join(',') : values[0];
}

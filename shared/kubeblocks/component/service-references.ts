import { InputError } from '../../data/errors.ts';
import { own } from '../../data/json.ts';
import { matchesRegex } from '../../data/regex.ts';
import { SECRET, SERVICE, secretText } from '../../kube/core-kinds.ts';
import { describeObject } from '../../kube/objects.ts';
import { Waiting } from '../../pipeline/outcome.ts';
import {
  COMPONENT,
  type DescriptorField,
  SERVICE_DESCRIPTOR,
  type ServiceDescriptor,
  type ServiceRef,
  type ServiceRefDeclaration,
} from '../apps-kinds.ts';
import { type ComponentId, fullName } from '../names.ts';
import { checkReachable } from '../tenancy.ts';
import { podAddresses, podNames, podNamesForRoles, serviceAddress } from './pod-names.ts';
import { allSettled, type ComponentScope, type Member, withinAsync } from './scope.ts';
import { componentServices, type Services, servicePort } from './services.ts';

const ADDRESS_FIELDS = ['endpoint', 'host', 'port', 'podFQDNs'] as const;
const CREDENTIAL_FIELDS = ['username', 'password'] as const;
const KIND_ALIASES = {
  pg: 'postgresql',
  pgsql: 'postgresql',
  postgres: 'postgresql',
  zk: 'zookeeper',
  es: 'elasticsearch',
  mongo: 'mongodb',
  ch: 'clickhouse',
};

type Selector = NonNullable<ServiceRef['clusterServiceSelector']>;
type Fields = Pick<ServiceDescriptor['spec'], (typeof ADDRESS_FIELDS)[number] | 'auth'>;

export interface ServiceReference {
  /** Address fields hold their `value`. Credentials stay as they were given. */
  descriptor: ServiceDescriptor;
  /** The address fields that were read from a Secret. */
  fromSecret: readonly string[];
}

export function accountSecretName(id: ComponentId, account: string): string {
  return `${fullName(id)}-account-${account.replaceAll('_', '-')}`;
}

/** The subject's references, by the name of their declaration. */
export function serviceReferences(scope: ComponentScope): Promise<Map<string, ServiceReference>> {
  const { component, componentDefinition } = scope.subject;
  const place = describeObject(COMPONENT, component.metadata);
  const resolve = async (declaration: ServiceRefDeclaration) => {
    const { name } = declaration;
    const given = component.spec.serviceRefs?.find((ref) => ref.name === name);
    if (!given && declaration.optional) return [];
    if (!given) throw new InputError(`${place}: serviceRefs needs an entry ${name}, which its definition declares`);
    return [
      [name, await withinAsync(`${place}: serviceRef ${name}`, () => reference(scope, given, declaration))] as const,
    ];
  };
  return scope.once('service-references', async () => {
    const found = await allSettled((componentDefinition.spec.serviceRefDeclarations ?? []).map(resolve));
    return new Map(found.flat());
  });
}

async function reference(
  scope: ComponentScope,
  given: ServiceRef,
  declaration: ServiceRefDeclaration,
): Promise<ServiceReference> {
  const namespace = given.namespace || scope.subject.id.namespace;
  if (given.cluster) {
    const fields = await connectionFields(scope, namespace, given.cluster);
    return { descriptor: descriptorOf(scope, given, fields), fromSecret: ADDRESS_FIELDS };
  }
  if (given.clusterServiceSelector) {
    const fields = await selectedFields(scope, namespace, given.clusterServiceSelector);
    return { descriptor: descriptorOf(scope, given, fields), fromSecret: [] };
  }
  if (!given.serviceDescriptor) throw new InputError('needs a cluster, clusterServiceSelector or serviceDescriptor');
  const descriptor = await scope.require(SERVICE_DESCRIPTOR, { namespace, name: given.serviceDescriptor });
  checkDescriptor(descriptor, declaration);
  return withAddressesRead(scope, descriptor, namespace);
}

function descriptorOf({ subject: { id } }: ComponentScope, given: ServiceRef, fields: Fields): ServiceDescriptor {
  const { apiVersion, kind } = SERVICE_DESCRIPTOR;
  const metadata = { namespace: id.namespace, name: given.name };
  return { apiVersion, kind, metadata, spec: { serviceKind: '', serviceVersion: '', ...fields } };
}

function literal(value: string | undefined): DescriptorField | undefined {
  return value === undefined ? undefined : { value };
}

async function connectionFields(scope: ComponentScope, namespace: string, cluster: string): Promise<Fields> {
  const ref = { namespace, name: `${cluster}-conn-credential` };
  checkReachable(`Secret ${ref.name}`, namespace, scope.subject.id.namespace, scope.environment);
  const secret = await scope.require(SECRET, ref);
  const [endpoint, port] = ['endpoint', 'port'].map((key) => literal(secretText(secret, key)));
  return { endpoint, port, auth: await credentials(scope, ref) };
}

/** A pod can refer only to Secrets of its own namespace, so those of any other give no credentials. */
async function credentials(scope: ComponentScope, ref: { namespace: string; name: string }): Promise<Fields['auth']> {
  if (ref.namespace !== scope.subject.id.namespace) return undefined;
  const { data } = await scope.require(SECRET, ref);
  const keys = CREDENTIAL_FIELDS.filter((key) => own(data, key) !== undefined);
  return Object.fromEntries(keys.map((key) => [key, { valueFrom: { secretKeyRef: { name: ref.name, key } } }]));
}

async function selectedFields(scope: ComponentScope, namespace: string, selector: Selector): Promise<Fields> {
  const { cluster, service, podFQDNs, credential } = selector;
  const idOf = (component: string) => ({ namespace, cluster, component });
  if (credential && namespace !== scope.subject.id.namespace) {
    throw new InputError(`credentials cannot come from namespace ${namespace}; use a ServiceDescriptor in this one`);
  }
  const [address, pods, auth] = await allSettled([
    service && serviceFields(scope, idOf(service.component ?? ''), service),
    podFQDNs && selectedPods(scope, idOf(podFQDNs.component), podFQDNs.role),
    credential &&
      credentials(scope, { namespace, name: accountSecretName(idOf(credential.component), credential.name) }),
  ]);
  return { ...address, podFQDNs: literal(pods), auth };
}

async function memberOf(scope: ComponentScope, id: ComponentId): Promise<Member> {
  return { id, component: await scope.require(COMPONENT, { namespace: id.namespace, name: fullName(id) }) };
}

async function selectedPods(scope: ComponentScope, id: ComponentId, role: string | undefined): Promise<string> {
  const member = await memberOf(scope, id);
  return podAddresses(scope, id, role ? await podNamesForRoles(scope, id, role) : podNames(member));
}

async function serviceFields(
  scope: ComponentScope,
  id: ComponentId,
  wanted: NonNullable<Selector['service']>,
): Promise<Fields> {
  const found = id.component
    ? await componentServices(scope, await memberOf(scope, id), wanted.service)
    : await clusterService(scope, id, wanted.service);
  const local = id.namespace === scope.subject.id.namespace;
  const host = found.services
    .map(({ metadata: { name } }) => (local ? name : serviceAddress(scope, id.namespace, name)))
    .join(',');
  const port = servicePort(found, wanted.port);
  if (wanted.port && !port) throw new Waiting(`Service ${host} has no port ${wanted.port}`);
  const endpoint = port && !found.perPod ? `${host}:${port}` : (port ?? host);
  return { endpoint: literal(endpoint), host: literal(host), port: literal(port) };
}

async function clusterService(
  scope: ComponentScope,
  { namespace, cluster }: ComponentId,
  entry: string,
): Promise<Services> {
  const ref = { namespace, name: entry ? `${cluster}-${entry}` : cluster };
  return { services: [await scope.require(SERVICE, ref)], perPod: false };
}

function checkDescriptor({ metadata, spec, status }: ServiceDescriptor, declaration: ServiceRefDeclaration): void {
  const name = describeObject(SERVICE_DESCRIPTOR, metadata);
  if (status?.phase !== 'Available') throw new Waiting(`${name} is not Available`);
  const kindOf = (kind: string) => own(KIND_ALIASES, kind.toLowerCase()) ?? kind.toLowerCase();
  const allowed = declaration.serviceRefDeclarationSpecs ?? [];
  const fits = allowed.some(
    ({ serviceKind, serviceVersion }) =>
      kindOf(serviceKind) === kindOf(spec.serviceKind) && matchesVersion(serviceVersion, spec.serviceVersion),
  );
  if (fits) return;
  const wanted = allowed.map(({ serviceKind, serviceVersion }) => `${serviceKind} ${serviceVersion}`).join(' or ');
  throw new InputError(`${name} describes ${spec.serviceKind} ${spec.serviceVersion}, but must be ${wanted}`);
}

/** Charts also declare versions that are not regular expressions, such as `*`. Those match only themselves. */
function matchesVersion(pattern: string, version: string): boolean {
  try {
    return pattern === version || matchesRegex(pattern, version);
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

async function withAddressesRead(
  scope: ComponentScope,
  descriptor: ServiceDescriptor,
  namespace: string,
): Promise<ServiceReference> {
  const { spec, metadata } = descriptor;
  const tenant = scope.subject.id.namespace;
  scope.kube.secrets.add(spec.auth?.password?.value ?? '');
  const read = async (field: (typeof ADDRESS_FIELDS)[number]) => {
    const { value, valueFrom } = spec[field] ?? {};
    if (value || !valueFrom) return [field, spec[field]] as const;
    checkReachable(
      `the source of ${field} in ServiceDescriptor ${metadata.name}`,
      namespace,
      tenant,
      scope.environment,
    );
    return [field, literal(await scope.keyText(namespace, valueFrom))] as const;
  };
  if (namespace !== tenant && CREDENTIAL_FIELDS.some((field) => spec.auth?.[field]?.valueFrom)) {
    throw new InputError(
      `ServiceDescriptor ${metadata.name} takes credentials from namespace ${namespace}, which pods in ${tenant} cannot read`,
    );
  }
  return {
    descriptor: { ...descriptor, spec: { ...spec, ...Object.fromEntries(await allSettled(ADDRESS_FIELDS.map(read))) } },
    fromSecret: ADDRESS_FIELDS.filter((field) => spec[field]?.valueFrom?.secretKeyRef),
  };
}

import { isRecord } from '../../../shared/data/json.ts';
import type { PodSpec } from '../../../shared/kube/core-kinds.ts';
import type { Cluster, SidecarDefinition } from '../../../shared/kubeblocks/apps-kinds.ts';
import {
  canonicalResources,
  fileTemplates,
  podSpecOf,
  sidecarDefinitions,
} from '../../../shared/kubeblocks/component/pod-spec.ts';
import { declaredCounts, members } from '../../../shared/kubeblocks/component/referents.ts';
import {
  allSettled,
  type ComponentScope,
  clusterUid,
  type Subject,
} from '../../../shared/kubeblocks/component/scope.ts';
import { type ServiceReference, serviceReferences } from '../../../shared/kubeblocks/component/service-references.ts';
import { networkSettings } from '../../../shared/kubeblocks/component/settings.ts';
import { templateVars } from '../../../shared/kubeblocks/component/vars.ts';
import { fullName } from '../../../shared/kubeblocks/names.ts';

interface TemplateValues {
  /** What a template sees as `$`. */
  root: Record<string, unknown>;
  podSpec: PodSpec;
}

export async function templateValues(scope: ComponentScope): Promise<TemplateValues> {
  const { subject, environment } = scope;
  const [references, vars, sidecars] = await allSettled([
    serviceReferences(scope),
    templateVars(scope),
    sidecarDefinitions(scope),
  ]);
  const podSpec = podSpecOf(scope, sidecars);
  const component = {
    ...withoutEmpty({
      ...identityValues(subject),
      ...optionalSpecValues(subject),
      podSpec,
      templateVars: vars,
      serviceReferences: Object.fromEntries(
        [...references].map(([name, found]) => [name, descriptorValue(subject, found)]),
      ),
    }),
    ...constantValues(subject),
    FileTemplates: fileTemplateValues(scope, sidecars),
    SidecarVars: orNull(sidecars.flatMap(({ spec }) => spec.vars ?? [])),
  };
  const clusterDomain = networkSettings(environment).SLUICE_CLUSTER_DOMAIN;
  return { podSpec, root: { cluster: clusterValue(subject.cluster), component, podSpec, clusterDomain, ...vars } };
}

function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isRecord(value) ? Object.keys(value).length === 0 : value === undefined || value === '';
}

function withoutEmpty(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}

function orNull(value: unknown): unknown {
  return isEmpty(value) ? null : value;
}

/** Templates may count on a component having `resources`, and on quantities being strings. */
function clusterValue(cluster: Cluster): unknown {
  const complete = (entry: NonNullable<Cluster['spec']['componentSpecs']>[number]) => ({
    ...entry,
    replicas: entry.replicas ?? 1,
    resources: canonicalResources(entry.resources),
  });
  const { componentSpecs, shardings } = cluster.spec;
  const spec = {
    ...cluster.spec,
    componentSpecs: componentSpecs?.map(complete),
    shardings: shardings?.map((sharding) => ({ ...sharding, template: complete(sharding.template) })),
  };
  return { status: {}, ...cluster, spec };
}

/** Another namespace's descriptor lends its address, and keeps its credentials. */
function descriptorValue({ id }: Subject, { descriptor }: ServiceReference): unknown {
  if (descriptor.metadata.namespace === id.namespace) return descriptor;
  // Annotations may hold the whole object as it was applied.
  return {
    ...descriptor,
    metadata: { ...descriptor.metadata, annotations: undefined },
    spec: { ...descriptor.spec, auth: undefined },
  };
}

function identityValues(subject: Subject) {
  const { id, component, cluster } = subject;
  return {
    namespace: id.namespace,
    clusterName: id.cluster,
    clusterUID: clusterUid(subject),
    name: id.component,
    fullCompName: fullName(id),
    compDefName: component.spec.compDef,
    labels: component.metadata.labels,
    annotations: component.metadata.annotations,
    comp2CompDefs: Object.fromEntries(
      members(subject).map((member) => [member.id.component, member.component.spec.compDef]),
    ),
    compDef2CompCnt: Object.fromEntries(declaredCounts(cluster)),
  };
}

/** Fields that are absent when empty. */
function optionalSpecValues({ component: { spec }, componentDefinition: { spec: definition } }: Subject) {
  return {
    serviceVersion: spec.serviceVersion,
    instances: spec.instances,
    offlineInstances: spec.offlineInstances,
    disableExporter: spec.disableExporter,
    parallelPodManagementConcurrency: spec.parallelPodManagementConcurrency,
    instanceUpdateStrategy: spec.instanceUpdateStrategy,
    podUpdatePolicy: definition.podUpdatePolicy === 'ReCreate' ? 'ReCreate' : (spec.podUpdatePolicy ?? 'PreferInPlace'),
    volumeClaimTemplates: spec.volumeClaimTemplates?.map(({ name, labels, annotations, spec: claim }) => ({
      metadata: withoutEmpty({ name, labels, annotations, creationTimestamp: null }),
      spec: { ...claim, resources: canonicalResources(claim?.resources) },
    })),
    roles: definition.roles,
    logConfigs: definition.logConfigs,
    hostNetwork: definition.hostNetwork,
    minReadySeconds: definition.minReadySeconds || undefined,
    policyRules: definition.policyRules,
    lifecycleActions: definition.lifecycleActions,
    systemAccounts: definition.systemAccounts,
    podManagementPolicy: definition.podManagementPolicy,
    updateStrategy: definition.updateStrategy,
    componentServices: definition.services?.map((service) => {
      const given = spec.services?.find(({ name }) => name === service.name);
      if (!given) return service;
      const { annotations, podService } = given;
      const disableAutoProvision = service.disableAutoProvision && false;
      return {
        ...service,
        annotations,
        podService,
        disableAutoProvision,
        spec: { ...service.spec, type: given.spec?.type },
      };
    }),
  };
}

/** Fields that are always present. */
function constantValues({ component: { metadata, spec }, componentDefinition: { spec: definition } }: Subject) {
  return {
    Generation: String(metadata.generation ?? 0),
    replicas: spec.replicas ?? 1,
    resources: canonicalResources(spec.resources),
    tlsConfig: spec.tlsConfig ?? null,
    Stop: spec.stop ?? null,
    DynamicLabels: orNull(spec.labels),
    DynamicAnnotations: orNull(spec.annotations),
    ServiceKind: definition.serviceKind ?? '',
    StaticLabels: orNull(definition.labels),
    StaticAnnotations: orNull(definition.annotations),
    PVCRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete', ...spec.persistentVolumeClaimRetentionPolicy },
    PodUpgradePolicy:
      definition.podUpgradePolicy === 'ReCreate' ? 'ReCreate' : (spec.podUpgradePolicy ?? 'PreferInPlace'),
  };
}

function fileTemplateValues(scope: ComponentScope, sidecars: SidecarDefinition[]): unknown {
  const configs = fileTemplates(scope, sidecars, 'configs').map((template) => {
    const given = scope.subject.component.spec.configs?.find(({ name }) => name === template.name);
    return { ...template, Config: true, Variables: orNull(given?.variables), Reconfigure: given?.reconfigure ?? null };
  });
  const scripts = fileTemplates(scope, sidecars, 'scripts').map((template) => ({
    ...template,
    Config: false,
    Variables: null,
    Reconfigure: null,
  }));
  return orNull([...configs, ...scripts]);
}

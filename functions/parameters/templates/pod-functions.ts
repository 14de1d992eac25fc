import * as z from 'zod';
import { defineFunction, type TemplateFunctions } from '../../../shared/go-template/index.ts';
import { spend } from '../../../shared/go-template/limits.ts';
import { containerSchema, resourcesSchema } from '../../../shared/kube/core-kinds.ts';
import { conforming } from '../../../shared/kube/objects.ts';
import { wholeUnits } from '../../../shared/kube/quantity.ts';
import { ContainerEnvironment, type Surroundings } from './container-environment.ts';

const MEBIBYTE = 1024n * 1024n;
const SMALLEST_BUFFER = '128M';

const claimSchema = z.looseObject({
  metadata: z.looseObject({ name: z.string().optional() }).optional(),
  spec: z.looseObject({ resources: resourcesSchema.optional() }).optional(),
});

/** Checks an argument, once. Nil counts as empty, so that a lookup that found nothing can be passed on. */
function shape<T>(what: string, schema: z.ZodType<T>, empty: T): (value: unknown) => T {
  const checked = new WeakSet<object>();
  return (value) => {
    if (value === null || value === undefined) return empty;
    if (!checked.has(value)) checked.add(conforming(schema, value, `not ${what}`) as object);
    return value as T;
  };
}

const containerOf = shape('a container', containerSchema.partial({ name: true }), {});
const namedItemsOf = shape('a list of named items', z.array(z.looseObject({ name: z.string().optional() })), []);
const claimOf = shape('a volume claim template', claimSchema, {});
const componentOf = shape('a component', z.looseObject({ volumeClaimTemplates: z.array(claimSchema).optional() }), {});

function named<T extends { name?: string | undefined }>(items: T[] | undefined, name: string): T | undefined {
  spend(items?.length ?? 0);
  return items?.find((item) => item.name === name);
}

function amountOf(container: unknown, side: 'limits' | 'requests', resource: 'cpu' | 'memory'): bigint {
  return wholeUnits(containerOf(container).resources?.[side]?.[resource] ?? 0);
}

function claimSize(claim: z.infer<typeof claimSchema> | undefined): bigint {
  const storage = claim?.spec?.resources?.requests?.storage;
  return storage === undefined ? -1n : wholeUnits(storage);
}

/** The size of MySQL's buffer pool: three quarters of the memory that the server does not need for other things. */
function bufferSize(container: unknown, shared: boolean): string {
  if (Object.keys(containerOf(container).resources?.limits ?? {}).length === 0) return '';
  const bytes = amountOf(container, 'limits', 'memory');
  const [memory, cores] = [Number(bytes / MEBIBYTE), Number(amountOf(container, 'limits', 'cpu'))];
  if (cores === 0 || memory < 1024) return SMALLEST_BUFFER;
  if (bytes === 1024n * MEBIBYTE || cores === 1) return shared ? '512M' : '256M';
  const share = (parts: number) => Math.trunc(memory / parts);
  const reserved = shared ? 0 : Math.min(share(2), 2048) + Math.max(64 * cores, share(64)) + share(64) + 285;
  const usable = Math.trunc(((memory - reserved) * 75) / 100);
  const size = usable - (usable % (usable > 1024 ? 1024 : 128));
  return size > 0 ? `${size}M` : SMALLEST_BUFFER;
}

/** Made on demand, so that a pass which renders nothing does not load the engine. */
const lookups = (): TemplateFunctions => ({
  getContainerByName: defineFunction(['json', 'string'], (containers, name) => named(namedItemsOf(containers), name)),
  getPortByName: defineFunction(['json', 'string'], (container, name) => named(containerOf(container).ports, name)),
  getVolumePathByName: defineFunction(
    ['json', 'string'],
    (container, name) => named(containerOf(container).volumeMounts, name)?.mountPath ?? '',
  ),
  getPVCByName: defineFunction(['json', 'string'], (volumes, name) => {
    const found = named(namedItemsOf(volumes), name);
    return found && { ...found, name: undefined };
  }),
  getContainerCPU: defineFunction(['json'], (container) => amountOf(container, 'limits', 'cpu')),
  getContainerMemory: defineFunction(['json'], (container) => amountOf(container, 'limits', 'memory')),
  getContainerRequestMemory: defineFunction(['json'], (container) => amountOf(container, 'requests', 'memory')),
  getComponentPVCSizeByName: defineFunction(['json', 'string'], (component, name) => {
    const { volumeClaimTemplates: claims = [] } = componentOf(component);
    spend(claims.length);
    return claimSize(claims.find(({ metadata }) => metadata?.name === name));
  }),
  getPVCSize: defineFunction(['json'], (claim) => claimSize(claimOf(claim))),
  // KubeBlocks never implemented it, and a template must give the same file under either.
  getArgByName: defineFunction(['json', 'string'], () => ''),
  callBufferSizeByResource: defineFunction(['json', '...bool'], (container, [shared = false]) =>
    bufferSize(container, shared),
  ),
});

/** The functions that look into a pod. Libraries do not get them. */
export function podFunctions(surroundings: Surroundings): TemplateFunctions {
  const environments = new WeakMap<object, ContainerEnvironment>();
  const getEnvByName = defineFunction(['json', 'string'], (value, name) => {
    const container = containerOf(value);
    const environment = environments.get(container) ?? new ContainerEnvironment(container, surroundings);
    environments.set(container, environment);
    return environment.value(name);
  });
  return { ...lookups(), getEnvByName };
}

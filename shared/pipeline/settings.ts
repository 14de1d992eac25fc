import * as z from 'zod';
import { InputError } from '../data/errors.ts';
import { podNamespace } from '../kube/service-account.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** For what is parsed once: zod would spend longer on compiling a parser than on the parse. */
export const ONCE = { jitless: true };

/** A reader for the environment variables named by the shape's keys. An empty variable counts as unset. */
export function defineSettings<Shape extends z.ZodRawShape>(shape: Shape) {
  const schema = z.object(shape);
  const parsed = new WeakMap<Environment, z.output<typeof schema>>();
  return (environment: Environment): z.output<typeof schema> => {
    const known = parsed.get(environment);
    if (known) return known;
    const result = schema.safeParse(
      Object.fromEntries(Object.keys(shape).map((key) => [key, environment[key] || undefined])),
      ONCE,
    );
    if (!result.success) {
      throw new InputError(result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
    }
    parsed.set(environment, result.data);
    return result.data;
  };
}

export const commaList = z.string().transform((text) => text.split(',').flatMap((item) => item.trim() || []));

export const namespaceSettings = defineSettings({
  SLUICE_KUBEBLOCKS_NAMESPACE: z.string().default('kb-system'),
  SLUICE_VELA_NAMESPACE: z.string().default('vela-system'),
  /** Namespaces besides KubeBlocks' own whose templates and ServiceDescriptors every tenant may use. */
  SLUICE_SHARED_NAMESPACES: commaList.default([]),
});

/** Where Sluice keeps its own Leases. */
export function ownNamespace(environment: Environment): string {
  return environment.SLUICE_NAMESPACE || podNamespace(environment) || 'default';
}

import pLimit from 'p-limit';
import * as z from 'zod';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import { conforming } from '../../shared/kube/objects.ts';
import { namespaceSettings, ownNamespace } from '../../shared/pipeline/settings.ts';
import { NEEDS, type Scope } from './needs.ts';

const CONCURRENT_REVIEWS = 16;
const reviewSchema = z.object({ status: z.object({ allowed: z.boolean() }) });

interface Access {
  group: string;
  /** With its subresource, if any. */
  resource: string;
  verb: string;
  /** Every namespace when undefined. */
  namespace: string | undefined;
}

function namespacesByScope(served: readonly string[]): Record<Scope, (string | undefined)[]> {
  const settings = namespaceSettings(process.env);
  const { SLUICE_KUBEBLOCKS_NAMESPACE: kubeBlocks, SLUICE_VELA_NAMESPACE: vela } = settings;
  const unlessAll = (...namespaces: string[]) => (served.length > 0 ? [...new Set(namespaces)] : [undefined]);
  return {
    everywhere: [undefined],
    readable: unlessAll(...served, ...settings.SLUICE_SHARED_NAMESPACES, kubeBlocks, vela),
    served: unlessAll(...served),
    reported: unlessAll(...served, kubeBlocks, 'default'),
    vela: unlessAll(vela),
    own: [ownNamespace(process.env)],
  };
}

export function needsOf(part: string, served: readonly string[]): Access[] {
  return Object.entries(namespacesByScope(served)).flatMap(([scope, namespaces]) =>
    Object.entries(NEEDS[part]?.[scope as Scope] ?? {}).flatMap(([subjects, verbs]) => {
      const [group = '', resources = ''] = subjects.split(':');
      return resources
        .split(' ')
        .flatMap((resource) =>
          verbs.split(' ').flatMap((verb) => namespaces.map((namespace) => ({ group, resource, verb, namespace }))),
        );
    }),
  );
}

/** Asks the API server what the present user may do, each question once. */
export function accessReviewer(client: HttpClient): (needs: readonly Access[]) => Promise<string[]> {
  const limit = pLimit(CONCURRENT_REVIEWS);
  const answers = new Map<string, Promise<boolean>>();
  const review = async ({ resource: path, ...access }: Access) => {
    const [resource, subresource] = path.split('/');
    const spec = { resourceAttributes: { ...access, resource, subresource } };
    const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec };
    const reply = await client.request('POST', `/apis/${body.apiVersion}/selfsubjectaccessreviews`, {
      body,
      repeatable: true,
    });
    return conforming(reviewSchema, reply, body.kind).status.allowed;
  };
  const denial = async (access: Access) => {
    const { verb, resource, group, namespace } = access;
    const name = `${verb} ${group ? resource.replace(/\/|$/, `.${group}$&`) : resource}${namespace ? ` in ${namespace}` : ''}`;
    const answer = answers.get(name) ?? limit(review, access);
    answers.set(name, answer);
    return (await answer) ? [] : [name];
  };
  return async (needs) => (await Promise.all(needs.map(denial))).flat();
}

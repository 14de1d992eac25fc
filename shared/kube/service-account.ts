import { existsSync, readFileSync } from 'node:fs';
import type { Environment } from '../pipeline/settings.ts';

export const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The namespace of the pod that this process runs in, if it runs in one that has a service account. */
export function podNamespace(environment: Environment): string | undefined {
  const file = `${SERVICE_ACCOUNT_FOLDER}/namespace`;
  return environment.KUBERNETES_SERVICE_HOST && existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

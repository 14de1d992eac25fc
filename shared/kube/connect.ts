import type { Environment } from '../pipeline/settings.ts';
import { HttpClient } from './http-client.ts';

export interface ConnectOptions {
  /** A kubeconfig file. The default is `$KUBECONFIG`, then `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string | undefined;
  context?: string | undefined;
  environment?: Environment | undefined;
}

export interface Connection {
  client: HttpClient;
  /** The context's namespace, the pod's own, or `default`. */
  namespace: string;
  server: string;
}

/** Finds the cluster and its credentials. It sends no request, and there is nothing to close. */
export async function connect(options: ConnectOptions = {}): Promise<Connection> {
  const { kubeconfig, context, environment = process.env } = options;
  const { namespace = 'default', ...endpoint } =
    environment.SLUICE_EKS_CLUSTER && !kubeconfig && !context
      ? { ...(await import('./eks-token.ts')).eksEndpoint(environment), namespace: undefined }
      : (await import('./kubeconfig.ts')).kubeconfigEndpoint({ kubeconfig, context, environment });
  return { client: new HttpClient(endpoint), namespace, server: endpoint.server };
}

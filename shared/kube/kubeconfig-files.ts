import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { InputError } from '../data/errors.ts';
import { decodeText } from '../data/text.ts';
import { parseYaml } from '../data/yaml.ts';
import { type Environment, ONCE } from '../pipeline/settings.ts';
import { conforming } from './objects.ts';
import { podNamespace, SERVICE_ACCOUNT_FOLDER } from './service-account.ts';

const optionalText = z.string().nullish();
const clusterSchema = z.looseObject({ server: optionalText, 'certificate-authority': optionalText });
const userSchema = z.looseObject({
  'client-certificate': optionalText,
  'client-key': optionalText,
  tokenFile: optionalText,
  'as-uid': optionalText,
  'as-groups': z.array(z.string()).nullish(),
  exec: z.looseObject({ command: z.string(), env: z.array(z.unknown()).nullish() }).nullish(),
});
const contextSchema = z.looseObject({ cluster: optionalText, user: optionalText, namespace: optionalText });
const fileSchema = z.looseObject({
  'current-context': optionalText,
  clusters: z.array(z.looseObject({ name: z.string(), cluster: clusterSchema.nullish() })).nullish(),
  users: z.array(z.looseObject({ name: z.string(), user: userSchema.nullish() })).nullish(),
  contexts: z.array(z.looseObject({ name: z.string(), context: contextSchema.nullish() })).nullish(),
});

/** One context's entries, in the kubeconfig's own format, with every path absolute. */
export interface Selection {
  cluster: z.infer<typeof clusterSchema> & { server: string };
  user: z.infer<typeof userSchema>;
  namespace: string | undefined;
}

export interface KubeconfigChoice {
  kubeconfig: string | undefined;
  context: string | undefined;
  environment: Environment;
}

type KubeconfigFile = z.infer<typeof fileSchema> & { path: string };

/** Chooses as kubectl does. client-node's own loader fails on a missing or repeated entry, and lets the last file win. */
export function selectContext({ kubeconfig, context, environment }: KubeconfigChoice): Selection {
  const candidates = kubeconfig
    ? [kubeconfig]
    : (environment.KUBECONFIG || join(environment.HOME || homedir(), '.kube', 'config')).split(delimiter);
  const files = candidates.filter((path) => existsSync(path)).map(readKubeconfig);
  if (files.length > 0) return selectFrom(files, context);
  const namespace = kubeconfig || context || environment.KUBECONFIG ? undefined : podNamespace(environment);
  if (namespace) return inCluster(environment, namespace);
  throw new InputError(`There is no kubeconfig at ${candidates.join(' or ')}. Set KUBECONFIG or pass --kubeconfig.`);
}

function readKubeconfig(path: string): KubeconfigFile {
  const document = parseYaml(decodeText(readFileSync(path), path), path) ?? {};
  return { ...conforming(fileSchema, document, path, ONCE), path };
}

function selectFrom(files: KubeconfigFile[], wanted: string | undefined): Selection {
  const place = files.map(({ path }) => path).join(', ');
  const contextName = wanted || files.map((file) => file['current-context']).find(Boolean);
  if (!contextName) throw new InputError(`${place}: no current-context is set. Pass --context.`);

  function find<Entry extends { name: string }>(
    what: string,
    name: string | null | undefined,
    entriesOf: (file: KubeconfigFile) => Entry[] | null | undefined,
  ) {
    const entries = files.flatMap((file) => (entriesOf(file) ?? []).map((entry) => ({ ...entry, file: file.path })));
    const found = entries.find((entry) => entry.name === name);
    if (found) return found;
    const names = entries.map((entry) => entry.name).join(', ') || 'none';
    throw new InputError(`${place}: there is no ${what} "${name ?? ''}" (found: ${names})`);
  }

  const { context } = find('context', contextName, (file) => file.contexts);
  const { cluster, file } = find('cluster', context?.cluster, (file) => file.clusters);
  if (!cluster?.server) throw new InputError(`${file}: cluster "${context?.cluster}" has no server`);
  const user = context?.user ? find('user', context.user, (file) => file.users) : undefined;
  return {
    cluster: {
      ...cluster,
      server: cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`,
      'certificate-authority': beside(file, cluster['certificate-authority']),
    },
    user: user?.user ? withAbsolutePaths(user.user, user.file) : {},
    namespace: context?.namespace || undefined,
  };
}

function withAbsolutePaths(user: Selection['user'], file: string): Selection['user'] {
  const { exec } = user;
  return {
    ...user,
    'client-certificate': beside(file, user['client-certificate']),
    'client-key': beside(file, user['client-key']),
    tokenFile: beside(file, user.tokenFile),
    exec: exec?.command.includes('/') ? { ...exec, command: resolve(dirname(file), exec.command) } : exec,
  };
}

function beside(file: string, path: string | null | undefined): string | undefined {
  return path ? resolve(dirname(file), path) : undefined;
}

function inCluster(environment: Environment, namespace: string): Selection {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = environment;
  return {
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      'certificate-authority': `${SERVICE_ACCOUNT_FOLDER}/ca.crt`,
    },
    user: { tokenFile: `${SERVICE_ACCOUNT_FOLDER}/token` },
    namespace,
  };
}

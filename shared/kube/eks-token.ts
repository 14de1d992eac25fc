import { Agent } from 'node:https';
import { createSecureContext } from 'node:tls';
import { Sha256 } from '@smithy/core/checksum';
import { SignatureV4 } from '@smithy/signature-v4';
import * as z from 'zod';
import { defineSettings, type Environment } from '../pipeline/settings.ts';
import { type Endpoint, POOLING } from './transport.ts';

const required = z.string('must be set along with SLUICE_EKS_CLUSTER');

/** Lambda sets the AWS variables from the function's role. */
const eksSettings = defineSettings({
  SLUICE_EKS_CLUSTER: required,
  SLUICE_KUBE_SERVER: required.pipe(z.url({ protocol: /^https$/, error: 'must be an https URL' })),
  SLUICE_KUBE_CA: required,
  AWS_REGION: required,
  AWS_ACCESS_KEY_ID: required,
  AWS_SECRET_ACCESS_KEY: required,
  AWS_SESSION_TOKEN: z.string().optional(),
});

/** EKS takes a token for 15 minutes from its date. The rest allows for clocks that differ. */
const TOKEN_LIFETIME_MS = 10 * 60_000;

export function eksEndpoint(environment: Environment): Endpoint {
  const { SLUICE_KUBE_SERVER, SLUICE_KUBE_CA } = eksSettings(environment);
  const secureContext = createSecureContext({ ca: Buffer.from(SLUICE_KUBE_CA, 'base64') });
  const agent = new Agent({ ...POOLING, secureContext });
  return {
    server: SLUICE_KUBE_SERVER,
    async authenticate() {
      const expiresAt = Date.now() + TOKEN_LIFETIME_MS;
      return { agent, expiresAt, headers: { authorization: `Bearer ${await eksToken(environment)}` } };
    },
  };
}

/** A presigned call of STS's GetCallerIdentity, which the cluster makes to learn who we are. */
async function eksToken(environment: Environment): Promise<string> {
  const settings = eksSettings(environment);
  const region = settings.AWS_REGION;
  const hostname = `sts.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  const credentials = {
    accessKeyId: settings.AWS_ACCESS_KEY_ID,
    secretAccessKey: settings.AWS_SECRET_ACCESS_KEY,
    sessionToken: settings.AWS_SESSION_TOKEN,
  };
  const { query = {} } = await new SignatureV4({ service: 'sts', region, credentials, sha256: Sha256 }).presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': settings.SLUICE_EKS_CLUSTER },
    },
    { expiresIn: 60 },
  );
  const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>)}`;
  return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
}

import * as z from 'zod';
import { defineSettings } from '../../pipeline/settings.ts';

export const networkSettings = defineSettings({
  SLUICE_CLUSTER_DOMAIN: z.string().default('cluster.local'),
  /** In KubeBlocks' namespace. Its name follows the Helm release. */
  SLUICE_HOST_PORTS_CONFIG_MAP: z.string().default('kubeblocks-host-ports'),
});

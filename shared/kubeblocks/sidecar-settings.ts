import * as z from 'zod';
import { defineSettings } from '../pipeline/settings.ts';

/** Each must agree with the KubeBlocks installation. */
export const sidecarSettings = defineSettings({
  /** KubeBlocks' `CONFIG_MANAGER_GRPC_PORT`. */
  SLUICE_CONFIG_MANAGER_PORT: z.coerce.number().int().min(1).max(65535).default(9901),
  /** KubeBlocks' `KUBEBLOCKS_TOOLS_IMAGE`, with the default of its manager. */
  SLUICE_TOOLS_IMAGE: z.string().default('docker.io/apecloud/kubeblocks-tools:latest'),
});

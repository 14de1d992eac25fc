import type { Application } from './kinds.ts';
import { PUBLISH_VERSION } from './names.ts';

export type Health = 'healthy' | 'progressing' | 'suspended' | 'failed';

/** How the Application is doing, counting only what KubeVela's controller has said of its present form. */
export function healthOf({ metadata, status }: Application): Health {
  const published = metadata.annotations?.[PUBLISH_VERSION];
  const running = status?.workflow?.appRevision;
  // A new publishVersion leaves the generation as it is, so the workflow's own revision has to be asked too.
  const isBehind =
    status?.observedGeneration !== metadata.generation || (published && running && published !== running);
  if (isBehind) return 'progressing';
  if (status?.status === 'running') return 'healthy';
  if (status?.status === 'workflowSuspending' || status?.workflow?.suspend) return 'suspended';
  return status?.status === 'workflowFailed' || status?.status === 'workflowTerminated' ? 'failed' : 'progressing';
}

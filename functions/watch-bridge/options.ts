import type { SQSClient } from '@aws-sdk/client-sqs';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import type { Environment } from '../../shared/pipeline/settings.ts';
import type { Trigger } from '../../shared/pipeline/trigger.ts';

/** The part of a pino logger that the bridge uses. */
export type BridgeLog = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>;

export type RestartReason = 'expired' | 'forbidden' | 'failed';

export interface BridgeOptions {
  client: HttpClient;
  sqs: SQSClient;
  /** By function name. */
  queues: Readonly<Record<string, { url: string; triggers: readonly Trigger[] }>>;
  /** Serves only the workloads in these namespaces, and cluster-scoped ones. All when absent or empty. */
  namespaces?: readonly string[] | undefined;
  /** Roughly how often every workload is woken without a change. An hour by default; 0 means only at the start. */
  resyncSeconds?: number | undefined;
  /** On by default. */
  leaderElection?: boolean | undefined;
  /** For `namespaceSettings`. The process's own by default. */
  environment?: Environment | undefined;
  log: BridgeLog;
  onWatchRestart?: ((resource: string, reason: RestartReason) => void) | undefined;
  onSent?: ((functionName: string, messages: number) => void) | undefined;
  timing?: Partial<Timing> | undefined;
}

export interface Timing {
  /** A watch that says nothing for this long is dead, because the server is asked to end each one sooner. */
  silenceMs: number;
  /** How long a standby waits for a leader that has stopped renewing. Renewals and deadlines are parts of it. */
  leaseMs: number;
}

export const DEFAULT_TIMING: Timing = { silenceMs: 60_000, leaseMs: 12_000 };

export interface BridgeStatus {
  leader: boolean;
  /** Every watch is up to date or waits for its CRD, and the Lease can be used. */
  synced: boolean;
  /** The resources for which that is not so. */
  failing: string[];
  /** By function name, the workloads that wait in the bridge for their turn on the queue. */
  backlog: Record<string, number>;
}

export interface Bridge {
  /** Resolves, and never rejects, once each watch and the election have been tried. A standby is ready too. */
  ready: Promise<void>;
  status(): BridgeStatus;
  /** Stops watching and sending, and releases the Lease. The next leader's resync covers the backlog. */
  stop(): Promise<void>;
}

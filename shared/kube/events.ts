import { hash, randomUUID } from 'node:crypto';
import { hasStatus } from './client.ts';
import { shortened, timestamp } from './conditions.ts';
import { EVENT } from './core-kinds.ts';
import type { KubeObject } from './objects.ts';
import type { Session } from './session.ts';

export interface EventReport {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** For a lasting problem that every pass finds again: writes nothing while the same event exists. */
  once?: boolean;
}

const LONGEST_EVENT = 1024;

export async function recordEvent(kube: Session, subject: KubeObject, report: EventReport): Promise<void> {
  const { apiVersion, kind, metadata } = subject;
  const message = shortened(kube.secrets.apply(report.message), LONGEST_EVENT);
  const suffix = hash('sha256', report.once ? `${metadata.uid} ${report.reason} ${message}` : randomUUID()).slice(
    0,
    16,
  );
  // The API wants events about cluster-scoped objects in the default namespace.
  const ref = { namespace: metadata.namespace ?? 'default', name: `${metadata.name.slice(0, 200)}.${suffix}` };
  if (report.once && (await kube.client.get(EVENT, ref))) return;
  const now = timestamp();
  try {
    await kube.client.create(EVENT, {
      apiVersion: EVENT.apiVersion,
      kind: EVENT.kind,
      metadata: ref,
      involvedObject: { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      type: report.type,
      reason: report.reason,
      message,
      source: { component: 'sluice' },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    });
  } catch (error) {
    // A namespace that is going away takes no events, and that must not hold up its deletion.
    if (!hasStatus(error, 403, 404, 409)) throw error;
  }
}

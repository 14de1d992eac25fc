import * as z from 'zod';
import { escapeLikeGo, tryParseJson } from '../../data/json.ts';
import { shortened } from '../../kube/conditions.ts';

const RECORD_PREFIX = 'config.kubeblocks.io/revision-reconcile-phase-';
const KEPT_RECORDS = 10;

const recordSchema = z.object({
  phase: z.string(),
  policy: z.string().default(''),
  execResult: z.string().default(''),
  succeedCount: z.number().default(-1),
  expectedCount: z.number().default(-1),
  retry: z.boolean().default(false),
  failed: z.boolean().default(false),
  message: z.string().default(''),
});

/** KubeBlocks' account of how far one revision of a ConfigMap has been rolled out. */
export type RevisionRecord = z.infer<typeof recordSchema>;

export type Progress = Partial<Pick<RevisionRecord, 'policy' | 'succeedCount' | 'expectedCount' | 'message'>>;

const EXEC_RESULTS = {
  Upgrading: 'Retry',
  FailedAndRetry: 'FailedAndRetry',
  FailedAndPause: 'Failed',
  Finished: 'None',
};
export type RecordPhase = keyof typeof EXEC_RESULTS;

export function revisionRecord(phase: RecordPhase, progress: Progress = {}): RevisionRecord {
  const { policy = '', succeedCount = 0, expectedCount = -1, message = '' } = progress;
  const idle = phase === 'Finished' && !policy;
  return {
    phase,
    policy,
    execResult: idle ? '' : EXEC_RESULTS[phase],
    succeedCount,
    expectedCount,
    retry: !idle && phase !== 'FailedAndPause',
    failed: phase.startsWith('Failed'),
    message: shortened(message, 2000),
  };
}

export const FIRST_SIGHT = revisionRecord('Finished', { message: 'phase: created' });

type Annotations = Readonly<Record<string, string>>;

export function readRecord(annotations: Annotations, revision: string): RevisionRecord | undefined {
  const text = annotations[RECORD_PREFIX + revision];
  return text === undefined
    ? undefined
    : (recordSchema.safeParse(tryParseJson(text)).data ?? recordSchema.parse({ phase: text }));
}

/** Highest first. */
function recordedRevisions(annotations: Annotations): string[] {
  return Object.keys(annotations)
    .flatMap((key) => (key.startsWith(RECORD_PREFIX) ? key.slice(RECORD_PREFIX.length) : []))
    .sort((left, right) => Number(right) - Number(left));
}

export function lastFinishedRevision(annotations: Annotations): string | undefined {
  return recordedRevisions(annotations).find((revision) => readRecord(annotations, revision)?.phase === 'Finished');
}

export function withRecord(
  annotations: Annotations,
  revision: string,
  { phase, ...rest }: RevisionRecord,
): Annotations {
  const result = {
    ...annotations,
    [RECORD_PREFIX + revision]: escapeLikeGo(JSON.stringify({ phase, revision, ...rest })),
  };
  const others = recordedRevisions(result).filter((other) => other !== revision);
  for (const old of others.slice(KEPT_RECORDS - 1)) delete result[RECORD_PREFIX + old];
  return result;
}

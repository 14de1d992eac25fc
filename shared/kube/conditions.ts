import type { Condition } from './core-kinds.ts';

export interface ConditionReport {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
  observedGeneration?: number | undefined;
}

/** The API's limit is 32 KiB; a message that long helps nobody. */
const LONGEST_MESSAGE = 4000;

export function shortened(message: string, longest = LONGEST_MESSAGE): string {
  return message.length > longest ? `${message.slice(0, longest - 3)}...` : message;
}

/** The reports as conditions. One whose status stays keeps its transition time, so a repeat changes nothing. */
export function conditionsFrom(reports: ConditionReport[], previous: Condition[] | undefined): Condition[] {
  return reports.map((report) => {
    const same = previous?.find(({ type, status }) => type === report.type && status === report.status);
    return {
      ...report,
      message: shortened(report.message),
      lastTransitionTime: same?.lastTransitionTime ?? timestamp(),
    };
  });
}

/** A time as Kubernetes stores it, in whole seconds. */
export function timestamp(time = new Date()): string {
  return time.toISOString().replace(/\.\d+Z$/, 'Z');
}

import { describeObject } from '../../shared/kube/objects.ts';
import { listed } from '../../shared/kubeblocks/config/changes.ts';
import { print, printJson, reportProblems } from '../output.ts';
import type { ObjectDiff } from './object-diffs.ts';
import type { Action, ComponentReport, FileDiff } from './report.ts';

export interface Report {
  components: (ComponentReport & { unfinishedRequests?: string[] })[];
  objects?: ObjectDiff[];
  /** What was refused or is left waiting. */
  problems: string[];
}

/** Prints what a preview found, or `nothing`, and sets the exit code. */
export function printReport(report: Report, output: string | undefined, nothing: string): void {
  const { components, objects = [], problems } = report;
  const blocks = [...components.flatMap(componentBlock), ...objects.map(objectBlock)];
  if (output === 'json') printJson({ components, objects, problems });
  else if (blocks.length > 0) print(blocks.join('\n\n'));
  else if (problems.length === 0) print(nothing);
  reportProblems(problems);
}

const DRIFT_COSTS: Record<Action, string> = { none: '', reload: ' with a reload', restart: ' with a restart' };

function componentBlock(report: Report['components'][number]): string[] {
  const { namespace, cluster, component, files, action, pods } = report;
  const section = (title: string, diffs: readonly FileDiff[]) =>
    diffs.length > 0 ? [title, ...diffs.map(({ diff }) => diff)] : [];
  const lines = [
    ...(report.unfinishedRequests ?? []).map((request) => `Unfinished request: ${request}`),
    ...section('Changes:', files),
    ...(action === 'none' ? [] : [`This means a ${action}${pods.length > 0 ? ` of ${listed(pods)}` : ''}.`]),
    ...(action === 'none' && files.length > 0 ? ['No running pod needs this change.'] : []),
    ...report.obstacles.map((obstacle) => `It would wait: ${obstacle}`),
    ...section(
      `Drift, which \`sluice sync ${cluster} -n ${namespace}\` applies${DRIFT_COSTS[report.driftAction]}:`,
      report.drift,
    ),
    ...section('Hand edits, which a sync keeps unless it is given --discard-edits:', report.handEdits),
    ...report.rejectedEdits.map((problem) => `Invalid hand edit, not rolled out: ${problem}`),
    ...report.unappliedOverrides.map((problem) => `Override never applied: ${problem}`),
  ];
  return lines.length > 0 ? [[`# ${namespace}/${cluster}/${component}`, ...lines].join('\n')] : [];
}

function objectBlock({ change, diff, ...object }: ObjectDiff): string {
  return [`# ${change} ${describeObject(object, object)}`, ...(diff ? [diff] : [])].join('\n');
}

import { renderObjects } from '../../cli/parameters/render.ts';
import { type Case, clusterOf, idOf } from './data.ts';
import { compareEdit, editObjects, editRequests } from './edits.ts';
import { compareMerge, filesIn, manifestOf } from './requests.ts';
import { type Check, guarded, type Report, type Suite } from './suite.ts';

/** The inputs as `sluice render` leaves them, with all that it made, as JSON output would show them. */
async function render(inputs: any[]): Promise<{ objects: any[]; problems: string[] }> {
  const { objects, problems } = await renderObjects(inputs);
  const final = [...inputs, ...JSON.parse(JSON.stringify(objects))];
  return { objects: [...new Map(final.map((object) => [idOf(object), object])).values()], problems };
}

async function runChecks(checks: Check[], rendering: ReturnType<typeof render>, report: Report): Promise<void> {
  for (const [name, compare] of checks) {
    const found = await guarded(async () => {
      const { objects, problems } = await rendering;
      const mismatches = compare(objects);
      return mismatches.length > 0 ? [...mismatches, ...problems.map((problem) => `render says: ${problem}`)] : [];
    });
    report(name, found);
  }
}

async function runRequests(recorded: Case, plain: ReturnType<typeof render>, report: Report): Promise<void> {
  for (const request of recorded.requests) {
    const found = await guarded(async () => {
      const before = await plain;
      const manifest = manifestOf(recorded, request, clusterOf(recorded).metadata.namespace, 'change');
      const { objects, problems } = await render([...recorded.engine.definitions, ...recorded.input, manifest]);
      const { status } = objects.find((object) => idOf(object) === idOf(manifest));
      const mismatches = compareMerge(recorded, request, status, filesIn(before.objects), filesIn(objects));
      // Problems decide the command's exit status.
      if (problems.length > 0 === request.allowed)
        mismatches.push(`render's problems: ${problems.join('; ') || 'none'}`);
      return mismatches;
    });
    report(request.name, found);
  }
}

export async function runOffline({ engines, cases, edits }: Suite, report: Report): Promise<void> {
  for (const { engine, checks } of engines) {
    if (checks.length > 0) await runChecks(checks, render(engine.definitions), report);
  }
  for (const { recorded, checks } of cases) {
    const plain = render([...recorded.engine.definitions, ...recorded.input]);
    await runChecks(checks, plain, report);
    await runRequests(recorded, plain, report);
  }
  for (const row of edits) {
    const found = await guarded(async () => {
      const { objects, problems } = await render([...editObjects(row, 'sample'), ...editRequests(row, 'sample')]);
      return compareEdit(row, objects, problems);
    });
    report(row.name, found);
  }
}

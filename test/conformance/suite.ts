import { compareConfig, definitionChecks, objectsOfCase } from './config.ts';
import { type Case, type EditRow, type Engine, readEdits, readEngines } from './data.ts';
import { compareSidecar } from './sidecar.ts';

export type Report = (name: string, differences: string[]) => void;

/** A named comparison of the objects that Sluice left. */
export type Check = [name: string, compare: (actual: any[]) => string[]];

/** The part of the KubeBlocks data that the user asked for. */
export interface Suite {
  root: string;
  engines: { engine: Engine; checks: Check[] }[];
  /** Each with only the selected requests. */
  cases: { recorded: Case; checks: Check[] }[];
  edits: EditRow[];
}

export function selectSuite(root: string, selected: (name: string) => boolean): Suite {
  const all = readEngines(root);
  const cases = all
    .flatMap((engine) => engine.cases)
    .map((recorded) => ({
      recorded: { ...recorded, requests: recorded.requests.filter(({ name }) => selected(name)) },
      checks: caseChecks(recorded).filter(([name]) => selected(name)),
    }))
    .filter(({ recorded, checks }) => checks.length + recorded.requests.length > 0);
  const engines = all
    .map((engine) => ({ engine, checks: definitionChecks(engine).filter(([name]) => selected(name)) }))
    .filter(({ engine, checks }) => checks.length > 0 || cases.some(({ recorded }) => recorded.engine === engine));
  return { root, engines, cases, edits: readEdits(root).filter(({ name }) => selected(name)) };
}

function caseChecks(recorded: Case): Check[] {
  const { name, sidecar } = recorded;
  const checks: Check[] = [[`${name}/config`, (actual) => compareConfig(recorded, objectsOfCase(recorded, actual))]];
  if (sidecar) checks.push([`${name}/sidecar`, (actual) => compareSidecar(sidecar, objectsOfCase(recorded, actual))]);
  return checks;
}

/** The differences that a comparison finds. An error is one too, so that it fails its own check and no other. */
export async function guarded(compare: () => string[] | Promise<string[]>): Promise<string[]> {
  try {
    return await compare();
  } catch (error: any) {
    return [String(error.stack ?? error)];
  }
}

import { execFileSync } from 'node:child_process';
import { toolPath } from '../../infra/local/tools.ts';
import { CueError, compileCue, parseCue } from '../../shared/cue/index.ts';

export const REFUSED = 'refused';

export function withImports(text: string, packages: string[]): string {
  const used = packages.filter((path) => new RegExp(`\\b${path.split('/').at(-1)}\\.[A-Z]`).test(text));
  return used.map((path) => `import "${path}"\n`).join('') + text;
}

/** What the official `cue` exports for each program, in one run. */
export async function officialResults(programs: string[], packages: string[]): Promise<unknown[]> {
  const items = programs.map((program) => `*wrap.Marshal({\n${program}\n}) | "\\"${REFUSED}\\"",\n`);
  const input = `import wrap "encoding/json"\n${withImports(`[\n${items.join('')}]`, packages)}`;
  const output = execFileSync(await toolPath('cue'), ['export', 'cue:', '-'], {
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  // CUE has a negative zero.
  return JSON.parse(output).map((text: string) => JSON.parse(text, (_, value) => (value === 0 ? 0 : value)));
}

export function ownResult(program: string, packages: string[]): unknown {
  try {
    const value = compileCue([parseCue(withImports(program, packages), 'program.cue')]);
    value.validate();
    return value.toJson();
  } catch (error) {
    if (error instanceof CueError) return REFUSED;
    throw error;
  }
}

import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { toolPath } from '../../infra/local/tools.ts';
import { InputError } from '../../shared/data/errors.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { renderTemplate } from '../../shared/go-template/index.ts';
import { DATA, FAILING, RENDERING } from './cases.ts';
import { expressions, formats, layouts, scrambles } from './generators.ts';

let helm: string;
let scratch: string;

beforeAll(async () => {
  helm = await toolPath('helm');
  scratch = await mkdtemp(join(tmpdir(), 'sluice-helm-'));
});
afterAll(() => rm(scratch, { recursive: true, force: true }));

/** Renders each template as a file of one chart. Base64 keeps Helm from trimming it or erasing `<no value>`. */
async function renderWithHelm(templates: string[]): Promise<string[]> {
  const chart = await mkdtemp(join(scratch, 'chart-'));
  await mkdir(join(chart, 'templates'));
  const files = {
    'Chart.yaml': 'apiVersion: v2\nname: cases\nversion: 1.0.0\n',
    'data.json': JSON.stringify(DATA),
    'templates/results.yaml': `results:
{{- range until ${templates.length} }}
- {{ include (printf "cases/templates/_%d.tpl" .) ($.Files.Get "data.json" | fromJson) | b64enc | quote }}
{{- end }}`,
    ...Object.fromEntries(templates.map((text, at) => [`templates/_${at}.tpl`, text])),
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(chart, name), text);
  const { stdout } = await promisify(execFile)(helm, ['template', chart], {
    env: { HOME: scratch },
    maxBuffer: 2 ** 26,
  });
  const { results } = parseYaml(stdout, 'helm') as { results: string[] };
  return results.map((result) => Buffer.from(result, 'base64').toString());
}

async function expectAgreement(templates: string[]) {
  const expected = await renderWithHelm(templates);
  const differences = templates
    .map((text, at) => ({ text, helm: expected[at], sluice: renderTemplate('t', text, DATA) }))
    .filter(({ helm, sluice }) => helm !== sluice);
  expect(differences).toEqual([]);
}

function renders(text: string): boolean {
  try {
    renderTemplate('t', text, DATA);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

describe('against helm template', () => {
  it('renders the hand-written templates alike', () => expectAgreement(RENDERING));

  // One failure fails the whole chart, so only templates that render go in. The floor shows that most of them do.
  it.each([
    ['formats', formats, 1500],
    ['expressions', expressions, 1350],
    ['layouts', layouts, 1500],
    ['scrambles', scrambles, 300],
  ])('renders generated %s alike', async (_, generator, floor) => {
    const templates = fc.sample(generator, { seed: 2026, numRuns: 1500 }).filter(renders);
    expect(templates.length).toBeGreaterThanOrEqual(floor);
    // A chart's files share their definitions.
    await expectAgreement(templates.filter((text) => !text.includes('define')));
  });

  it.each(FAILING)('refuses %j too', async (text) => {
    await expect(renderWithHelm([text])).rejects.toThrow(/_0\.tpl|execution error/);
  });
});

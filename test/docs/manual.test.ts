import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { exampleAddon } from '../../infra/local/examples.ts';
import { parseYamlDocuments } from '../../shared/data/yaml.ts';
import { eventually, startCluster, type TestCluster } from '../support/cluster.ts';
import { StandInSidecars, startExampleDatabase } from '../support/workloads.ts';

const PAGES = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', 'examples/README.md'].concat(
  readdirSync(join(PROJECT_ROOT, 'docs')).map((name) => `docs/${name}`),
);
const read = (page: string) => readFileSync(join(PROJECT_ROOT, page), 'utf8');

function blocksOf(page: string, ...languages: string[]): string[] {
  const blocks = [...read(page).matchAll(/^```(\w*)\n([\s\S]*?)^```/gm)];
  return blocks.flatMap(([, language, text]) => (languages.includes(language!) ? text! : []));
}

/** Each `sluice` command of a page, with the lines that the page shows it to print. */
function examplesOf(page: string) {
  return blocksOf(page, 'sh', 'console').flatMap((block) =>
    [...block.matchAll(/^(\$ )?sluice (.*)\n((?:(?!\$ |sluice ).*\n)*)/gm)].map(([, prompt, line, output]) => ({
      args: line!.replace(/ +[#>] .*/, '').split(/ +/),
      shown: prompt ? output!.split('\n').filter(Boolean) : [],
    })),
  );
}

function anchorsOf(page: string): string[] {
  const headings = read(page).match(/^#+ .*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .replace(/^#+ /, '')
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

describe.each(PAGES)('%s', (page) => {
  test('its links lead somewhere, and its YAML and JSON parse', () => {
    const prose = read(page).replace(/^```[\s\S]*?^```|`[^`\n]*`/gm, '');
    const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(PROJECT_ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
    for (const block of blocksOf(page, 'yaml', 'json')) expect(parseYamlDocuments(block, page)).not.toEqual([]);
  });
});

test('the README lists every page', () => {
  expect(PAGES.filter((page) => page.startsWith('docs/') && !read('README.md').includes(`(${page})`))).toEqual([]);
});

describe('the examples, on the cluster that the demo sets up', () => {
  let cluster: TestCluster;
  let sidecars: StandInSidecars;
  beforeAll(async () => {
    [cluster, sidecars] = await Promise.all([startCluster(), StandInSidecars.start()]);
    await cluster.runSluice([], { env: sidecars.env });
    (await startExampleDatabase(cluster, 'shop', sidecars)).follow();
    await cluster.applyAll(await exampleAddon());
    const application = { apiVersion: 'core.oam.dev/v1beta1', kind: 'Application' };
    const { metadata } = await eventually(() => cluster.get(application, 'addon-greeter', 'vela-system'));
    await cluster.patchStatus(
      { ...application, metadata },
      { status: 'running', observedGeneration: metadata.generation },
    );
  });
  afterAll(async () => {
    sidecars.stop();
    await cluster.stop();
  });

  // `run` never ends, and dead letters need a failure: test/run covers both.
  const isRunnable = ([command, flag]: string[]) =>
    (command !== 'run' || flag === '--observe') && !(command === 'dlq' && flag !== 'list');

  test.each(PAGES.filter((page) => examplesOf(page).some(({ args }) => isRunnable(args))))('%s', async (page) => {
    for (const { args, shown } of examplesOf(page).filter((example) => isRunnable(example.args))) {
      const { code, stdout, stderr } = await cluster.command(args, { cwd: PROJECT_ROOT, env: sidecars.env });
      const refusals = shown.filter((line) => line.startsWith('refused: '));
      expect(code, `sluice ${args.join(' ')}\n${stdout.slice(0, 2000)}${stderr}`).toBe(refusals.length > 0 ? 1 : 0);
      for (const refusal of refusals) expect(stderr).toContain(refusal);
    }
  });
});

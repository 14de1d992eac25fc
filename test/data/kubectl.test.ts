import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toolPath } from '../../infra/local/tools.ts';
import { parseYaml, parseYamlDocuments } from '../../shared/data/yaml.ts';

const HEAD = 'apiVersion: example.test/v1\nkind: Sample\nmetadata: {name: sample}\nspec:\n';

async function kubectlReads(text: string): Promise<unknown[] | undefined> {
  const args = ['patch', '--local', '-f', '-', '--type=merge', '-p', '{}', '-o', 'jsonpath={.spec}{"\\n"}'];
  const env = { KUBECONFIG: '/dev/null' };
  const { status, stdout } = spawnSync(await toolPath('kubectl'), args, { input: text, env, encoding: 'utf8' });
  return status === 0
    ? stdout
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line))
    : undefined;
}

/** `¶` is a line break with any indentation, and `»` one that is deeper than the key. */
const VALUES = [
  '"one¶two"',
  '"one\\¶two \\" [¶# three¶¶k: v"',
  "'it''s¶- two ] ¶\tthree' # it's",
  '&anchor !!str "one¶two"',
  '[¶1, "]", # it\'s [¶two¶words,¶]',
  '{¶"a": "x¶y", b: it\'s,¶c: [1,¶2]¶}',
  '»"on the¶next line"',
  '|»k: "open»[ \'',
  '>-»"open',
  "it's»'plain \" [",
  '1 # "open',
];
const LEADS = [
  '  key: ',
  '  "k: y": ',
  '  key:\n    inner: ',
  '  key:\n  - ',
  '  key:\n  - - inner: ',
  '  ? key\n  : ',
];

const entry = fc.tuple(fc.constantFrom(...LEADS), fc.constantFrom(...VALUES), fc.nat(7));

it.each(['\n', '\r\n'])('reads lines that continue at any indentation as kubectl does, with %j', async (lineEnd) => {
  const documents = fc
    .sample(fc.array(entry, { minLength: 1, maxLength: 4 }), { seed: 1, numRuns: 500 })
    .map((entries) =>
      entries.map(([lead, value, indent], at) => {
        const spread = value.replaceAll('¶', `\n${' '.repeat(indent)}`).replaceAll('»', '\n         ');
        return lead.replace('k', `k${at}`) + spread;
      }),
    );
  const text = documents
    .map((lines) => HEAD + lines.join('\n'))
    .join('\n---\n')
    .replaceAll('\n', lineEnd);
  expect(parseYamlDocuments(text, 'f').map(({ spec }: any) => spec)).toEqual(await kubectlReads(text));
});

it.each(['  a: "one\ntwo\n---\nthree"', '  a: "one\ntwo', '  a: [1,\n2'])(
  'refuses %j, as kubectl does',
  async (spec) => {
    expect(await kubectlReads(HEAD + spec)).toBeUndefined();
    expect(() => parseYaml(HEAD + spec, 'f')).toThrow(/^f:\d+:\d+: invalid YAML/);
  },
);

import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { officialResults, ownResult, REFUSED } from './official.ts';
import { generateProgram, IMPORTS } from './programs.ts';

const PACKAGES = [
  ...['list', 'math', 'math/bits', 'net', 'path', 'regexp', 'strconv', 'strings', 'struct', 'time'],
  ...['base64', 'csv', 'hex', 'json', 'yaml'].map((name) => `encoding/${name}`),
  ...['hmac', 'md5', 'sha1', 'sha256', 'sha512'].map((name) => `crypto/${name}`),
];

async function expectAgreement(programs: string[], packages: string[]) {
  const official = await officialResults(programs, packages);
  for (const [at, program] of programs.entries()) expect(ownResult(program, packages), program).toEqual(official[at]);
  const refused = official.filter((result) => result === REFUSED).length;
  expect(refused).toBeGreaterThan(programs.length / 10);
  expect(refused).toBeLessThan(programs.length * 0.7);
}

test('written programs give what the official cue gives', async () => {
  const programs = readFileSync(new URL('programs.txt', import.meta.url), 'utf8').split('\n---\n');
  await expectAgreement(programs, PACKAGES);
});

test('generated programs give what the official cue gives', async () => {
  const firstSeed = Number(process.env.CUE_SEED ?? 1);
  await expectAgreement(
    Array.from({ length: 1200 }, (_, at) => generateProgram(firstSeed + at)),
    IMPORTS,
  );
});

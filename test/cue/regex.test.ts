import { expect, test } from 'vitest';
import { InputError } from '../../shared/data/errors.ts';
import {
  compileRegex,
  expandMatch,
  findMatches,
  matchesRegex,
  REGEX_LIMITS,
  replaceMatches,
} from '../../shared/data/regex.ts';

test("patterns have Go's syntax and meaning", () => {
  expect(matchesRegex('(?i)^[[:alpha:]]+\\z', 'Abc')).toBe(true);
  expect(matchesRegex('^(a+)+$', `${'a'.repeat(5000)}!`)).toBe(false);
  expect(findMatches('^a', 'aaa')).toHaveLength(1);
  const pattern = '(?P<run>a*)';
  expect(replaceMatches(pattern, 'baa😀', (match) => expandMatch(pattern, '<$run$$$1x>', match))).toBe(
    '<$>b<aa$>😀<$>',
  );
});

test('bad and costly patterns are refused', () => {
  for (const pattern of ['(', '(?=a)', '\\1', 'a'.repeat(REGEX_LIMITS.patternLength + 1), '[ab]{1000}'.repeat(60)]) {
    expect(() => compileRegex(pattern)).toThrow(InputError);
  }
  expect(() => matchesRegex('[ab]{1000}', 'a'.repeat(1_000_000))).toThrow('too costly');
});

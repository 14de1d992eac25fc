import {
  compileRegex,
  expandMatch,
  findMatches,
  matchesRegex,
  type RegexMatch,
  replaceMatches,
} from '../../data/regex.ts';
import { withPattern } from '../eval/patterns.ts';
import { checkLength, spend } from '../limits.ts';
import { aCount, aString, fn, type Library, refuse, validator } from './define.ts';

function find(pattern: string, text: string, limit: number): [RegexMatch, ...RegexMatch[]] {
  const [first, ...others] = withPattern(pattern, text, () => findMatches(pattern, text, limit));
  spend(others.length * 4);
  return first ? [first, ...others] : refuse('no match');
}

function named(pattern: string, { groups }: RegexMatch): Map<string, string> {
  const names = Object.entries(compileRegex(pattern).namedGroups());

  return new Map(
    names
      .map(([name, group]) => [name, groups[group] ?? ''] as const)
      .sort(([left], [right]) => (left < right ? -1 : 1)),
  );
}

function replaceAll(pattern: string, text: string, replacement: (match: RegexMatch) => string): string {
  let length = 0;
  const counted = (match: RegexMatch) => {
    const piece = replacement(match);
    length += piece.length;
    spend(4);
    checkLength(length);
    return piece;
  };
  return withPattern(pattern, text, () => replaceMatches(pattern, text, counted));
}

export function regexp(): Library {
  const first = <T extends string | string[] | Map<string, string>>(
    pick: (match: RegexMatch, pattern: string) => T,
  ) => ({
    one: fn([aString, aString], (pattern, text) => pick(find(pattern, text, 1)[0], pattern)),
    all: fn([aString, aString, aCount], (pattern, text, limit) =>
      find(pattern, text, limit).map((match) => pick(match, pattern)),
    ),
  });
  const whole = first(({ groups }) => groups[0] ?? '');
  const submatch = first(({ groups }) => groups);
  const namedSubmatch = first((match, pattern) => named(pattern, match));
  return {
    Find: whole.one,
    FindAll: whole.all,
    FindAllNamedSubmatch: namedSubmatch.all,
    FindAllSubmatch: submatch.all,
    FindNamedSubmatch: namedSubmatch.one,
    FindSubmatch: submatch.one,
    Match: validator([aString, aString], (pattern, text) => withPattern(pattern, text, matchesRegex)),
    QuoteMeta: fn([aString], (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')),
    ReplaceAll: fn([aString, aString, aString], (pattern, text, template) =>
      replaceAll(pattern, text, (match) => {
        checkLength((template.split('$').length - 1) * (match.end - match.start));
        return expandMatch(pattern, template, match);
      }),
    ),
    ReplaceAllLiteral: fn([aString, aString, aString], (pattern, text, literal) =>
      replaceAll(pattern, text, () => literal),
    ),
    Valid: validator([aString], (pattern) => withPattern(pattern, '', () => true)),
  };
}

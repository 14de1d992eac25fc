import { LRUCache } from 'lru-cache';
import { RE2JS, RE2JSException } from 're2js';
import { InputError } from './errors.ts';

export const REGEX_LIMITS = {
  patternLength: 16_384,
  instructions: 50_000,
  /** Each `\p{...}` is one instruction, but holds a table of hundreds of ranges. */
  unicodeClasses: 200,
  /** RE2 needs at most one step for each pair of instruction and character. */
  matchCost: 20_000_000,
  /** Each search of a find-all may read the rest of the text, so matches times characters is bounded too. */
  scanCost: 400_000_000,
  /** Few patterns do read it all, and nothing but the processor time that they take tells them from the rest. */
  scanMilliseconds: 1000,
} as const;

const INSTRUCTIONS_PER_CLASS = 100;

const compiled = new LRUCache<string, RE2JS>({
  max: 256,
  maxSize: 10 * REGEX_LIMITS.instructions,
  sizeCalculation: (regex, pattern) => 1 + regex.programSize() + INSTRUCTIONS_PER_CLASS * unicodeClassesIn(pattern),
});

function unicodeClassesIn(pattern: string): number {
  return pattern.match(/\\p/gi)?.length ?? 0;
}

/** Compiles a pattern in Go's syntax. Searches of users' text go through the functions below, which bound their cost. */
export function compileRegex(pattern: string): RE2JS {
  const cached = compiled.get(pattern);
  if (cached) return cached;
  if (pattern.length > REGEX_LIMITS.patternLength) {
    throw new InputError(`regular expression is longer than the limit of ${REGEX_LIMITS.patternLength} characters`);
  }
  if (unicodeClassesIn(pattern) > REGEX_LIMITS.unicodeClasses) {
    throw new InputError(
      `regular expression has more than the limit of ${REGEX_LIMITS.unicodeClasses} Unicode classes`,
    );
  }
  try {
    const regex = RE2JS.compile(pattern);
    if (regex.programSize() > REGEX_LIMITS.instructions) {
      throw new InputError(`regular expression expands past the limit of ${REGEX_LIMITS.instructions} instructions`);
    }
    compiled.set(pattern, regex);
    return regex;
  } catch (error) {
    throw error instanceof RE2JSException ? new InputError(error.message) : error;
  }
}

/** The compiled pattern, once it is known that one search of `text` stays within the limit. */
function regexFor(pattern: string, text: string): RE2JS {
  const regex = compileRegex(pattern);
  if (regex.programSize() * text.length > REGEX_LIMITS.matchCost) throw tooCostly(text);
  return regex;
}

/** Go's `regexp.MatchString`: whether the pattern matches anywhere in the text. */
export function matchesRegex(pattern: string, text: string): boolean {
  return regexFor(pattern, text).test(text);
}

export interface RegexMatch {
  start: number;
  end: number;
  /** The whole match, then each group. A group that took no part is empty. */
  groups: string[];
}

/** Go's `FindAllStringSubmatch`: up to `limit` matches, or all of them if it is negative. */
export function findMatches(pattern: string, text: string, limit = -1): RegexMatch[] {
  const matcher = regexFor(pattern, text).matcher(text);
  const matches: RegexMatch[] = [];
  const began = process.cpuUsage();
  let from = 0;
  while (matches.length !== limit && from <= text.length && matcher.find(from)) {
    const isSlow = matches.length > 0 && process.cpuUsage(began).user > REGEX_LIMITS.scanMilliseconds * 1000;
    if (isSlow || matches.length * text.length > REGEX_LIMITS.scanCost) throw tooCostly(text);
    const start = matcher.start();
    const end = matcher.end();
    // Go ignores an empty match that touches the match before it.
    if (end > start || start !== matches.at(-1)?.end) {
      const groups = Array.from({ length: matcher.groupCount() + 1 }, (_, group) => matcher.group(group) ?? '');
      matches.push({ start, end, groups });
    }
    from = end > start ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
  return matches;
}

/** Replaces every match by what `replacement` makes of it. */
export function replaceMatches(pattern: string, text: string, replacement: (match: RegexMatch) => string): string {
  let result = '';
  let copied = 0;
  for (const match of findMatches(pattern, text)) {
    result += text.slice(copied, match.start) + replacement(match);
    copied = match.end;
  }
  return result + text.slice(copied);
}

/** Go's `Expand`: fills `$1`, `${1}`, `$name` and `$$` in a replacement. An unknown group is empty. */
export function expandMatch(pattern: string, template: string, match: RegexMatch): string {
  return template.replace(/\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    if (name === undefined) return '$';
    const group = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : compileRegex(pattern).namedGroups()[name];
    return (typeof group === 'number' && match.groups[group]) || '';
  });
}

function tooCostly(text: string): InputError {
  return new InputError(`regular expression is too costly to run on ${text.length} characters`);
}

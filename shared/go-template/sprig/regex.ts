import { InputError } from '../../data/errors.ts';
import {
  compileRegex,
  expandMatch,
  findMatches,
  matchesRegex,
  type RegexMatch,
  replaceMatches,
} from '../../data/regex.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { spend, spendText, TEMPLATE_LIMITS } from '../limits.ts';
import { stringList } from '../values.ts';

/** A search may try each instruction on each character, though most try few. */
const TRIALS_PER_STEP = 32;
const RESCANNED_PER_STEP = 128;
const STEPS_PER_MATCH = 10;

/** Each search is bounded on its own, but a template can run many. */
function spendOnSearch(pattern: string, text: string): void {
  const size = compileRegex(pattern).programSize();
  spend(STEPS_PER_MATCH * (pattern.length + 1) + 4 * size + (size * text.length) / TRIALS_PER_STEP);
}

/** The search for each match may have read the rest of the text. */
function spendOnMatches(count: number, text: string): void {
  spend(count * (STEPS_PER_MATCH + text.length / RESCANNED_PER_STEP));
}

function isMatch(pattern: string, text: string): boolean {
  spendOnSearch(pattern, text);
  return matchesRegex(pattern, text);
}

function find(pattern: string, text: string, limit: number): RegexMatch[] {
  spendOnSearch(pattern, text);
  const matches = findMatches(pattern, text, limit < 0 ? TEMPLATE_LIMITS.listLength + 1 : limit);
  spendOnMatches(matches.length, text);
  return matches;
}

function replace(pattern: string, text: string, replacement: (match: RegexMatch) => string): string {
  spendOnSearch(pattern, text);
  return replaceMatches(pattern, text, (match) => {
    const replaced = replacement(match);
    spendOnMatches(1, text);
    spendText(replaced.length);
    return replaced;
  });
}

function replaceExpanding(pattern: string, text: string, template: string): string {
  const references = template.split('$').length - 1;
  return replace(pattern, text, (match) => {
    spend(references);
    spendText(template.length + references * (match.end - match.start));
    return expandMatch(pattern, template, match);
  });
}

function split(pattern: string, text: string, limit: number): string[] | null {
  const matches = find(pattern, text, limit);
  if (limit === 0) return null;
  if (pattern && !text) return [''];
  const parts: string[] = [];
  let [from, lastStart] = [0, 0];
  for (const { start, end } of matches) {
    if (parts.length === limit - 1) break;
    if (end > 0) parts.push(text.slice(from, start));
    [from, lastStart] = [end, start];
  }
  return lastStart === text.length ? parts : [...parts, text.slice(from)];
}

/** For Sprig's `regexMatch`, a pattern that is not valid matches nothing. Limits still refuse. */
function isValid(pattern: string): boolean {
  try {
    compileRegex(pattern);
    return true;
  } catch (error) {
    if (!(error instanceof InputError) || error.message.includes('limit of')) throw error;
    spend(STEPS_PER_MATCH * pattern.length);
    return false;
  }
}

export const REGEX_FUNCTIONS: TemplateFunctions = {
  regexMatch: builtin(['string', 'string'], (pattern, text) => isValid(pattern) && isMatch(pattern, text)),
  mustRegexMatch: builtin(['string', 'string'], isMatch),
  regexFind: builtin(['string', 'string'], (pattern, text) => find(pattern, text, 1)[0]?.groups[0] ?? ''),
  regexFindAll: builtin(['string', 'string', 'int'], (pattern, text, limit) => {
    const found = find(pattern, text, limit).map(({ start, end }) => text.slice(start, end));
    return stringList(found.length > 0 ? found : null);
  }),
  regexReplaceAll: builtin(['string', 'string', 'string'], replaceExpanding),
  regexReplaceAllLiteral: builtin(['string', 'string', 'string'], (pattern, text, literal) =>
    replace(pattern, text, () => literal),
  ),
  regexSplit: builtin(['string', 'string', 'int'], (pattern, text, limit) => stringList(split(pattern, text, limit))),
  regexQuoteMeta: builtin(['string'], (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')),
};

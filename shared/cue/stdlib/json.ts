import { escapeLikeGo, tryParseJson } from '../../data/json.ts';
import { CueError } from '../errors.ts';
import { toJsonText } from '../eval/export.ts';
import { conjunctOf, type Datum, unified, type Value, Vertex } from '../eval/model.ts';
import { firstProblem } from '../eval/validate.ts';
import { checkLength, spend } from '../limits.ts';
import { structNode } from '../syntax/build.ts';
import { parseCue } from '../syntax/parser.ts';
import { anyValue, aString, fn, type Library, listOf, refuse, someText, validator } from './define.ts';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

function checked(text: string): string {
  spend(text.length >> 3);
  return tryParseJson(text) === undefined ? refuse('the text is not JSON') : text;
}

/** JSON is CUE, and CUE's parser keeps numbers exact and fields in order. */
function unmarshal(text: string): Vertex {
  try {
    return new Vertex([conjunctOf(structNode(parseCue(checked(text), '').declarations))]);
  } catch (error) {
    if (error instanceof CueError) refuse(error.reason);
    throw error;
  }
}

function tokensOf(text: string): string[] {
  return Array.from(checked(text).matchAll(TOKEN), ([token]) =>
    /^[[{]\s/.test(token) ? token.replace(/\s+/, '') : token,
  );
}

function indent(text: string, prefix: string, step: string): string {
  let depth = 0;
  let result = '';
  const newLine = () => {
    checkLength(result.length + depth * step.length);
    return `\n${prefix}${step.repeat(depth)}`;
  };
  for (const token of tokensOf(text)) {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') {
      depth--;
      result += newLine();
    }
    result += token === ':' ? ': ' : token;
    if (token === '{' || token === '[' || token === ',') result += newLine();
  }
  return result + text.slice(text.trimEnd().length);
}

/** Throws unless the data satisfies the schema. */
export function validateAgainst(data: Datum, schema: Value, strictness: 'conflicts' | 'concrete'): true {
  const problem = firstProblem(unified(schema, data), strictness);
  return problem ? refuse(problem.reason) : true;
}

export function json(): Library {
  return {
    Compact: fn([someText], (text) => tokensOf(text).join('')),
    HTMLEscape: fn([someText], escapeLikeGo),
    Indent: fn([someText, aString, aString], indent),
    Marshal: fn([anyValue], toJsonText),
    MarshalStream: fn([listOf(anyValue)], (values) => values.map((value) => `${toJsonText(value)}\n`).join('')),
    Unmarshal: fn([someText], unmarshal),
    Valid: validator([someText], (text) => tryParseJson(text) !== undefined),
    Validate: validator([someText, anyValue], (text, schema) => validateAgainst(unmarshal(text), schema, 'conflicts')),
  };
}

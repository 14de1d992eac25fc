import {
  CORE_SCHEMA,
  defineScalarTag,
  floatCoreTag,
  intCoreTag,
  mergeTag,
  NOT_RESOLVED,
  realMapTag,
  type Schema,
} from 'js-yaml';
import { InputError } from '../../data/errors.ts';
import { parseYamlDocuments } from '../../data/yaml.ts';
import type { ExactData } from '../data.ts';
import { Decimal, parseInteger } from '../decimal.ts';
import { CueLimitError } from '../errors.ts';
import { isAtom } from '../eval/atoms.ts';
import { toExact } from '../eval/export.ts';
import type { Value } from '../eval/model.ts';
import { spend } from '../limits.ts';
import { anyValue, fn, type Library, listOf, refuse, someText, validator } from './define.ts';
import { validateAgainst } from './json.ts';
import { printYamlLikeGo } from './yaml-printer.ts';

function exactInteger(source: string): bigint | typeof NOT_RESOLVED {
  const [, sign, digits] =
    /^([+-]?)(0x[\da-fA-F]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/.exec(source.replace(/(?!^)_/g, '')) ?? [];
  if (digits === undefined) return NOT_RESOLVED;
  const value = parseInteger(digits.replace(/^0(?=\d)/, '0o'));
  return sign === '-' ? -value : value;
}

function exactSchema(): Schema {
  const integer = defineScalarTag<bigint>(intCoreTag.tagName, {
    implicit: true,
    resolve: exactInteger,
    identify: () => false,
  });
  const resolve = (source: string) => Decimal.parse(source.replace(/(?!^)_/g, '')) ?? NOT_RESOLVED;
  const float = defineScalarTag<Decimal>(floatCoreTag.tagName, { implicit: true, resolve, identify: () => false });
  return CORE_SCHEMA.withTags(integer, float, realMapTag, mergeTag);
}

function withTextKeys(value: unknown): ExactData {
  spend();
  if (value instanceof Map)
    return new Map(
      [...value].map(([key, item]) => [isAtom(key) ? `${key}` : refuse('a key is not a scalar'), withTextKeys(item)]),
    );
  return Array.isArray(value) ? value.map(withTextKeys) : isAtom(value) ? value : null;
}

export function yaml(): Library {
  const schema = exactSchema();
  const documents = (text: string) => {
    spend(text.length >> 3);
    try {
      return parseYamlDocuments(text, 'text', { schema }).map(withTextKeys);
    } catch (error) {
      if (error instanceof InputError && !(error instanceof CueLimitError)) refuse(error.message);
      throw error;
    }
  };
  const marshal = (value: Value) => printYamlLikeGo(toExact(value));
  const validate = (strictness: 'conflicts' | 'concrete') =>
    validator([someText, anyValue], (text, value) =>
      documents(text).every((document) => validateAgainst(document, value, strictness)),
    );
  return {
    Marshal: fn([anyValue], marshal),
    MarshalStream: fn([listOf(anyValue)], (values) => values.map(marshal).join('---\n')),
    Unmarshal: fn([someText], (text) => {
      const all = documents(text);
      return all.length > 1 ? refuse('the text has several documents; use yaml.UnmarshalStream') : (all[0] ?? null);
    }),
    UnmarshalStream: fn([someText], documents),
    Validate: validate('concrete'),
    ValidatePartial: validate('conflicts'),
  };
}

import { hash } from 'node:crypto';
import { InputError } from '../../data/errors.ts';
import { escapeLikeGo, tryParseJson } from '../../data/json.ts';
import { fromBytes, toBytes, validText } from '../bytes.ts';
import { textOf } from '../format.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { joinText, spend, spendText, visit } from '../limits.ts';
import { Complex, Dict, isNilList, Struct, toValue, type Value } from '../values.ts';
import { deepCopy } from './dicts.ts';

function encodeJson(value: Value, indent = '', level = 0): string {
  visit(level);
  if (typeof value === 'string') return encodeJsonString(value);
  if (value instanceof Struct) return encodeJsonString(value.toJSON());
  if (value instanceof Complex || (typeof value === 'number' && !Number.isFinite(value))) {
    throw new InputError(`JSON cannot hold the number ${textOf(value)}`);
  }
  if (typeof value === 'number') return Object.is(value, -0) ? '-0' : String(value);
  if (value === null || (Array.isArray(value) && isNilList(value))) return 'null';
  const encode = (item: Value) => encodeJson(item, indent, level + 1);
  if (Array.isArray(value)) return `[${layOut(value.map(encode), indent, level)}]`;
  if (!(value instanceof Dict)) return textOf(value);
  const members = value.entries().map(([key, item]) => `${encode(key)}:${indent && ' '}${encode(item)}`);
  return `{${layOut(members, indent, level)}}`;
}

function encodeJsonString(text: string): string {
  spendText(text.length);
  return JSON.stringify(validText(text));
}

function layOut(items: string[], indent: string, level: number): string {
  if (!indent || items.length === 0) return joinText(items, ',');
  const margin = `\n${indent.repeat(level)}`;
  return margin + indent + joinText(items, `,${margin}${indent}`) + margin;
}

function decodeJson(text: string): Value | undefined {
  spend(text.length / 4);
  const data = tryParseJson(text);
  // Copying checks the nesting now, before a caller's function can be handed the value.
  return data === undefined ? undefined : deepCopy(toValue(data));
}

/** Sprig gives Go's error message as the result, which would end up in the config file. */
function notEncoded(encoding: string): InputError {
  return new InputError(`the text is not valid ${encoding}`);
}

function decodeBase64(text: string): string {
  const digits = text.replace(/[\r\n]/g, '');
  if (digits.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(digits)) throw notEncoded('base64');
  return fromBytes(Buffer.from(digits, 'base64'));
}

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

/** Cuts a run of `from`-bit numbers into `to`-bit ones, dropping the bits left over. */
function regroup(numbers: readonly number[], from: number, to: number): number[] {
  const regrouped: number[] = [];
  let [bits, count] = [0, 0];
  for (const number of numbers) {
    bits = (bits << from) | number;
    for (count += from; count >= to; count -= to) regrouped.push((bits >> (count - to)) & (2 ** to - 1));
  }
  return regrouped;
}

function encodeBase32(text: string): string {
  spend(text.length);
  const bytes = toBytes(text);
  const digits = regroup([...bytes, 0], 8, 5).slice(0, Math.ceil((bytes.length * 8) / 5));
  return digits
    .map((digit) => BASE32[digit])
    .join('')
    .padEnd(Math.ceil(bytes.length / 5) * 8, '=');
}

function decodeBase32(text: string): string {
  spend(text.length);
  const padded = text.replace(/[\r\n]/g, '');
  const [, digits] = /^([A-Z2-7]*)(?:=|={3,4}|={6})?$/.exec(padded) ?? [];
  if (digits === undefined || padded.length % 8 !== 0) throw notEncoded('base32');
  return fromBytes(
    Buffer.from(
      regroup(
        Array.from(digits, (digit) => BASE32.indexOf(digit)),
        5,
        8,
      ),
    ),
  );
}

function adler32(text: string): string {
  let [low, high] = [1, 0];
  for (const byte of toBytes(text)) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return String(high * 65536 + low);
}

const toJson = builtin(['any'], (value) => escapeLikeGo(encodeJson(value)));
const toPrettyJson = builtin(['any'], (value) => escapeLikeGo(encodeJson(value, '  ')));

export const ENCODING_FUNCTIONS: TemplateFunctions = {
  toJson,
  mustToJson: toJson,
  toPrettyJson,
  mustToPrettyJson: toPrettyJson,
  toRawJson: builtin(['any'], (value) => encodeJson(value).replace(/[\u2028\u2029]/g, escapeLikeGo)),
  fromJson: builtin(['string'], (text) => decodeJson(text) ?? null),
  mustFromJson: builtin(['string'], (text) => {
    const value = decodeJson(text);
    if (value === undefined) throw notEncoded('JSON');
    return value;
  }),
  b64enc: builtin(['string'], (text) => toBytes(text).toString('base64')),
  b64dec: builtin(['string'], decodeBase64),
  b32enc: builtin(['string'], encodeBase32),
  b32dec: builtin(['string'], decodeBase32),
  sha1sum: builtin(['string'], (text) => hash('sha1', toBytes(text))),
  sha256sum: builtin(['string'], (text) => hash('sha256', toBytes(text))),
  adler32sum: builtin(['string'], adler32),
};

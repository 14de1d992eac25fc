import { InputError } from '../../data/errors.ts';
import { builtin, type RenderContext, type TemplateFunctions } from '../functions.ts';
import { spend } from '../limits.ts';
import { int } from '../values.ts';
import { charactersOf } from './strings.ts';

const DIGITS = '0123456789';
const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const PRINTABLE = String.fromCharCode(...Array.from({ length: 95 }, (_, at) => 32 + at));
const STEPS_PER_DRAW = 20;

/** A number from 0 up to `bound`. Drawing 128 bits leaves no measurable bias. */
function draw(context: RenderContext, bound: bigint): bigint {
  spend(STEPS_PER_DRAW);
  return BigInt(`0x${context.randomBytes(16).toString('hex')}`) % bound;
}

function randomText(alphabet: string) {
  return builtin(['context', 'int'], (context, count) => {
    let text = '';
    while (text.length < count) text += alphabet[Number(draw(context, BigInt(alphabet.length)))];
    return text;
  });
}

function uuid(context: RenderContext): string {
  const bytes = context.randomBytes(16);
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x40;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function shuffle(context: RenderContext, text: string): string {
  return charactersOf(text)
    .map((character) => ({ character, rank: Number(draw(context, 2n ** 53n)) }))
    .sort((left, right) => left.rank - right.rank)
    .map(({ character }) => character)
    .join('');
}

export const RANDOM_FUNCTIONS: TemplateFunctions = {
  randAlphaNum: randomText(LETTERS + DIGITS),
  randAlpha: randomText(LETTERS),
  randNumeric: randomText(DIGITS),
  randAscii: randomText(PRINTABLE),
  randBytes: builtin(['context', 'int'], (context, count) => {
    if (count < 0) throw new InputError('the count is negative');
    return context.randomBytes(count).toString('base64');
  }),
  randInt: builtin(['context', 'int', 'int'], (context, min, max) => {
    if (max <= min) throw new InputError('the maximum must be above the minimum');
    return int(BigInt(min) + draw(context, BigInt(max) - BigInt(min)));
  }),
  uuidv4: builtin(['context'], uuid),
  shuffle: builtin(['context', 'string'], shuffle),
};

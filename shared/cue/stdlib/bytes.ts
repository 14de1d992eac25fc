import { createHash, createHmac } from 'node:crypto';
import { bufferOf } from '../eval/atoms.ts';
import {
  aCount,
  anyConcrete,
  aString,
  constant,
  fn,
  type Library,
  type Parameter,
  refuse,
  someBytes,
} from './define.ts';

const HMAC_HASHES = ['MD5', 'SHA1', 'SHA224', 'SHA256', 'SHA384', 'SHA512', 'SHA512_224', 'SHA512_256'];

const standardEncoding: Parameter<void> = {
  kinds: anyConcrete.kinds,
  read: (value) => (anyConcrete.read(value) === null ? undefined : refuse('the encoding must be null')),
};

export function base64(): Library {
  return {
    Decode: fn([standardEncoding, aString], (_, text) => {
      const joined = text.replace(/[\r\n]/g, '');
      return joined.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(joined)
        ? Buffer.from(joined, 'base64')
        : refuse('the text is not base64');
    }),
    DecodedLen: fn([standardEncoding, aCount], (_, length) => Math.trunc(length / 4) * 3),
    Encode: fn([standardEncoding, someBytes], (_, data) => bufferOf(data).toString('base64')),
    EncodedLen: fn([standardEncoding, aCount], (_, length) => Math.trunc((length + 2) / 3) * 4),
  };
}

export function hex(): Library {
  return {
    Decode: fn([aString], (text) =>
      text.length % 2 === 0 && /^[\da-f]*$/i.test(text)
        ? Buffer.from(text, 'hex')
        : refuse('the text is not hexadecimal'),
    ),
    DecodedLen: fn([aCount], (length) => Math.trunc(length / 2)),
    Encode: fn([someBytes], (data) => bufferOf(data).toString('hex')),
    EncodedLen: fn([aCount], (length) => length * 2),
  };
}

/** A library of hash functions, given as their names in CUE and in Node. */
export function hashes(algorithms: Record<string, string>): Library {
  const sum = (algorithm: string) => fn([someBytes], (data) => createHash(algorithm).update(data).digest());
  return Object.fromEntries(Object.entries(algorithms).map(([name, algorithm]) => [name, sum(algorithm)]));
}

export function hmac(): Library {
  return {
    ...Object.fromEntries(HMAC_HASHES.map((name) => [name, constant(() => name)])),
    Sign: fn([aString, someBytes, someBytes], (hash, key, data) =>
      HMAC_HASHES.includes(hash)
        ? createHmac(hash.replace('_', '-'), key).update(data).digest()
        : refuse(`the hash must be one of ${HMAC_HASHES.join(', ')}`),
    ),
  };
}

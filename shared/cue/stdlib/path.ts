import { posix } from 'node:path';
import { unsupported } from '../errors.ts';
import type { Datum } from '../eval/model.ts';
import { aString, constant, fn, type Library, listOf, type Parameter, refuse } from './define.ts';

const unixOnly: Parameter<void> = {
  kinds: aString.kinds,
  read(value) {
    if (['windows', 'plan9'].includes(aString.read(value)))
      throw unsupported("CUE's path package for systems other than Unix");
  },
};

function clean(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, '');
}

function split(path: string): [string, string] {
  const nameStart = path.lastIndexOf('/') + 1;
  return [path.slice(0, nameStart), path.slice(nameStart)];
}

function join(parts: string[]): string {
  const present = parts.filter((part) => part !== '');
  return present.length > 0 ? clean(present.join('/')) : '';
}

/** Node's own would ask for the working directory. */
function relative(base: string, target: string): string {
  const [from = [], to = []] = [base, target].map((path) =>
    clean(path)
      .split('/')
      .filter((step) => step !== '' && step !== '.'),
  );
  let shared = 0;
  while (shared < from.length && from[shared] === to[shared]) shared++;
  if (posix.isAbsolute(base) !== posix.isAbsolute(target) || from[shared] === '..')
    refuse('the target cannot be made relative to the base');
  return [...from.slice(shared).fill('..'), ...to.slice(shared)].join('/') || '.';
}

export function path(): Library {
  const ofPath = (body: (path: string) => Datum) => fn([aString, unixOnly], (text, _) => body(text), 1);
  return {
    Base: ofPath((text) => (text === '' ? '.' : posix.basename(text) || '/')),
    Clean: ofPath(clean),
    Dir: ofPath((text) => clean(split(text)[0])),
    Ext: ofPath((text) => (split(text)[1].includes('.') ? text.slice(text.lastIndexOf('.')) : '')),
    FromSlash: ofPath((text) => text),
    IsAbs: ofPath(posix.isAbsolute),
    Join: fn([listOf(aString), unixOnly], (parts, _) => join(parts), 1),
    Rel: fn([aString, aString, unixOnly], (base, target, _) => relative(base, target), 1),
    Resolve: fn(
      [aString, aString, unixOnly],
      (base, target, _) => (posix.isAbsolute(target) ? clean(target) : join([clean(base), target])),
      1,
    ),
    Split: ofPath(split),
    SplitList: ofPath((text) => (text === '' ? [] : text.split(':'))),
    ToSlash: ofPath((text) => text),
    Unix: constant(() => 'unix'),
  };
}

import { posix } from 'node:path';
import { builtin, type TemplateFunctions } from '../functions.ts';

const cleanPath = (path: string) => posix.normalize(path).replace(/(?<!^)\/$/, '');

const base = builtin(['string'], (path) => posix.basename(path) || (path ? '/' : '.'));
const dir = builtin(['string'], (path) => cleanPath(path.slice(0, path.lastIndexOf('/') + 1)));
const clean = builtin(['string'], cleanPath);
const isAbs = builtin(['string'], posix.isAbsolute);
const ext = builtin(['string'], (path) => {
  const dot = path.lastIndexOf('.');
  return dot > path.lastIndexOf('/') ? path.slice(dot) : '';
});

/** The `os` forms act as on Linux, wherever Sluice runs. */
export const PATH_FUNCTIONS: TemplateFunctions = {
  base,
  dir,
  clean,
  ext,
  isAbs,
  osBase: base,
  osDir: dir,
  osClean: clean,
  osExt: ext,
  osIsAbs: isAbs,
};

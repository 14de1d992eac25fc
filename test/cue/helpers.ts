import { CueError, compileCue, parseCue } from '../../shared/cue/index.ts';

export function compile(...texts: string[]) {
  return compileCue(texts.map((text, at) => parseCue(text, `file${at + 1}.cue`)));
}

export function exported(...texts: string[]) {
  const value = compile(...texts);
  value.validate();
  return value.toJson();
}

export function errorOf(work: () => unknown): CueError {
  try {
    work();
  } catch (error) {
    if (error instanceof CueError) return error;
    throw error;
  }
  throw new Error('nothing was thrown');
}

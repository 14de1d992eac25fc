/**
 * CUE in TypeScript. docs/cue.md says what is implemented; api.ts describes a value.
 *
 *     const schema = compileCue([parseCue(text, 'mysql.cue')]);
 *     schema.validate();
 *     schema.definition('MysqlParameter')?.conflictsWith({ max_connections: 10n, ratio: Decimal.parse('0.5') });
 *
 *     const addon = compileCue([forgiveMissingLoops(template, 'parameter'), dataFile('args', { parameter: args })]);
 *     addon.validate('expressions');
 *     addon.lookup('output')?.toJson();
 */

export type { CompileOptions, CueField, CuePattern, CueValue, Kind, Strictness } from './api.ts';
/** In data, a bigint or a whole number is an int; a Decimal or any other number is a float. */
export type { CueData, ExactData } from './data.ts';
/** `Decimal.parse('1.50')` is an exact float, or undefined if the text is no number. */
export { Decimal } from './decimal.ts';
/** A CueError has `code` (`syntax`, `conflict` or `incomplete`), `file`, `line`, `path`, `reason` and `allowed`. */
export { CueError, CueLimitError } from './errors.ts';
/** `metered(() => …)` makes all the calls inside it share one allowance of steps. */
export { metered } from './limits.ts';
/** `openApiSchema(value, 'kubeblocks' | 'vela')` is the OpenAPI 3.0 schema of a value, with references inlined. */
export { openApiSchema } from './openapi.ts';
/** Trees are plain data: `{ ...file, declarations: [...file.declarations, ...other.declarations] }` is a file too. */
export { dataFile, dataNode, fieldNode, fileNode, structNode } from './syntax/build.ts';
/** `canonicalCue(text): string` is equal for two texts that differ only in layout, quoting or needless braces. */
export { canonicalCue } from './syntax/canonical.ts';
/** `forgiveMissingLoops(file, 'parameter'): CueFile` makes struct-level loops over a missing `parameter.…` empty. */
export { forgiveMissingLoops } from './syntax/forgive-loops.ts';
/** `parseCue(text, fileName): CueFile` checks syntax only. */
export { parseCue } from './syntax/parser.ts';
/** `printBody(file, struct): string` is a file of `file`'s imports and the inside of `struct`, comments kept. */
export { printBody } from './syntax/print.ts';
export type { CueFile, Declaration, Expression, Field, Import, Struct } from './syntax/tree.ts';
/**
 * `compileCue(files, options?): CueValue` makes one instance of the files, whatever their package clauses say.
 * It throws on an unknown name, an unused import or an unsupported package, and evaluates nothing yet.
 */
export { compileCue } from './value.ts';

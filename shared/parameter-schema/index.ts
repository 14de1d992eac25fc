export type { Problem } from './check-change.ts';
export type { ParameterInfo } from './describe.ts';
export { compileSchema, type ParameterSchema, type SchemaSource } from './schema.ts';
export { toEdit } from './to-edit.ts';

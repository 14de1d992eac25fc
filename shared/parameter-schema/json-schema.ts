import { InputError, UnsupportedError } from '../data/errors.ts';
import { isRecord } from '../data/json.ts';

const TYPES = new Map(
  Object.entries({ string: 'string', integer: 'int', number: 'number', boolean: 'bool', null: 'null' }),
);
const FORMATS = /^u?int(?:8|16|32|64)$/;
/** The keywords that take one number, with the CUE that says the same. */
const CALLS = Object.entries({
  minLength: 'strings.MinRunes',
  maxLength: 'strings.MaxRunes',
  minItems: 'list.MinItems',
  maxItems: 'list.MaxItems',
  multipleOf: 'math.MultipleOf',
});
const UNSUPPORTED = ['$ref', 'patternProperties', 'dependencies', 'minProperties', 'maxProperties'];
const DEEPEST_SCHEMA = 64;

export const TRANSLATED_KEY = 'Schema';

/** Says in CUE what a `schemaInJSON` says, so that one engine checks both. */
export function cueOfJsonSchema(schemaInJSON: unknown): string {
  const properties = isRecord(schemaInJSON) ? schemaInJSON.properties : undefined;
  const spec = isRecord(properties) && isRecord(properties.spec) ? properties.spec : schemaInJSON;
  const imports = new Set<string>();
  const body = translate(spec, { imports, depth: 0, inChoice: false });
  return `${[...imports].map((name) => `import "${name}"\n`).join('')}#${TRANSLATED_KEY}: ${body}\n`;
}

interface Context {
  imports: Set<string>;
  depth: number;
  inChoice: boolean;
}

function literal(value: unknown): string {
  return typeof value === 'number' && Number.isInteger(value) ? BigInt(value).toString() : JSON.stringify(value);
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function anyOf(alternatives: readonly string[]): string[] {
  return alternatives.length === 0 ? [] : [`(${alternatives.join(' | ')})`];
}

function translate(schema: unknown, outer: Context): string {
  if (!isRecord(schema)) return '_';
  if (outer.depth > DEEPEST_SCHEMA) throw new InputError(`schemaInJSON is nested deeper than ${DEEPEST_SCHEMA} levels`);
  const unknown = UNSUPPORTED.find((keyword) => keyword in schema);
  if (unknown) throw new UnsupportedError(`Sluice does not implement "${unknown}" in schemaInJSON`);
  const context = { ...outer, depth: outer.depth + 1, inChoice: false };
  const choice = (schemas: unknown) =>
    anyOf(listOf(schemas).map((each) => translate(each, { ...context, inChoice: true })));
  const conjuncts = [
    ...shape(schema, context),
    ...anyOf(listOf(schema.enum).map(literal)),
    ...limits(schema, context),
    ...exclusions(schema.not, outer.inChoice),
    ...listOf(schema.allOf).map((each) => `(${translate(each, { ...context, inChoice: outer.inChoice })})`),
    ...choice(schema.oneOf),
    ...choice(schema.anyOf),
  ];
  const extras = [schema.nullable === true && 'null', schema.default !== undefined && `*${literal(schema.default)}`];
  return [conjuncts.join(' & ') || '_', ...extras.filter(Boolean)].join(' | ');
}

function shape(schema: Record<string, unknown>, context: Context): string[] {
  if (schema['x-kubernetes-int-or-string'] === true) return anyOf(['int', 'string']);
  if (schema.type === 'array') return [`[...(${translate(schema.items, context)})]`];
  if (schema.type === 'object' || isRecord(schema.properties)) return [struct(schema, context)];
  if (schema.type === 'integer' && FORMATS.test(String(schema.format))) return [String(schema.format)];
  return anyOf([schema.type].flat().flatMap((type) => TYPES.get(String(type)) ?? []));
}

function struct({ properties, additionalProperties }: Record<string, unknown>, context: Context): string {
  const fields = Object.entries(isRecord(properties) ? properties : {});
  const lines = fields.flatMap(([name, schema]) => {
    const description = isRecord(schema) && typeof schema.description === 'string' ? schema.description : undefined;
    const comment = description?.split(/[\r\n]+/).map((line) => `// ${line}`) ?? [];
    return [...comment, `${JSON.stringify(name)}?: ${translate(schema, context)}`];
  });
  if (isRecord(additionalProperties) || additionalProperties === true) {
    // Unlike a CUE pattern, this keyword leaves the declared properties alone.
    const others = ['string', ...fields.map(([name]) => `!=${JSON.stringify(name)}`)].join(' & ');
    lines.push(`[${others}]: ${translate(additionalProperties, context)}`);
  } else if (additionalProperties !== false) lines.push('...');
  return `{\n${lines.join('\n')}\n}`;
}

function limits(schema: Record<string, unknown>, { imports }: Context): string[] {
  const bound = (operator: string, limit: unknown, exclusive: unknown) => [
    ...(typeof limit === 'number' ? [`${operator}${exclusive === true ? '' : '='} ${literal(limit)}`] : []),
    ...(typeof exclusive === 'number' ? [`${operator} ${literal(exclusive)}`] : []),
  ];
  const calls = CALLS.filter(([keyword]) => typeof schema[keyword] === 'number').map(
    ([keyword, call]) => `${call}(${literal(schema[keyword])})`,
  );
  if (schema.uniqueItems === true) calls.push('list.UniqueItems()');
  for (const call of calls) imports.add(call.slice(0, call.indexOf('.')));
  return [
    ...bound('>', schema.minimum, schema.exclusiveMinimum),
    ...bound('<', schema.maximum, schema.exclusiveMaximum),
    ...(typeof schema.pattern === 'string' ? [`=~${literal(schema.pattern)}`] : []),
    ...calls,
  ];
}

function exclusions(not: unknown, inChoice: boolean): string[] {
  if (!isRecord(not)) return [];
  const [keyword, ...others] = Object.keys(not);
  if (keyword === 'enum' && others.length === 0) return listOf(not.enum).map((value) => `!=${literal(value)}`);
  if (keyword === 'pattern' && others.length === 0) return [`!~${literal(not.pattern)}`];
  // Generated schemas use it only to keep the branches of a choice apart.
  if (inChoice) return [];
  throw new UnsupportedError('Sluice implements "not" in schemaInJSON only for one "enum" or "pattern"');
}

import { type Dict, toValue, type Value } from './values.ts';

/** The Go types that a parameter can have, and how each reaches the implementation. */
interface ArgumentTypes {
  string: string;
  bool: boolean;
  int: number;
  int64: bigint;
  float64: number;
  /** `map[string]interface{}` */
  map: Dict;
  /** `[]interface{}` */
  list: Value[];
  /** `interface{}` */
  any: Value;
  /** `interface{}`, handed over as plain data that must not be changed. */
  json: unknown;
}

export type ArgumentType = keyof ArgumentTypes;
type Parameter = ArgumentType | `...${ArgumentType}` | 'context';
type Argument<Declared> = Declared extends ArgumentType
  ? ArgumentTypes[Declared]
  : Declared extends `...${infer Item extends ArgumentType}`
    ? ArgumentTypes[Item][]
    : RenderContext;
type Arguments<Declared extends readonly Parameter[]> = { -readonly [At in keyof Declared]: Argument<Declared[At]> };

export interface TemplateFunction {
  readonly takesContext: boolean;
  readonly fixed: readonly ArgumentType[];
  readonly rest: ArgumentType | undefined;
  readonly run: (...values: unknown[]) => Value;
}

export type TemplateFunctions = Readonly<Record<string, TemplateFunction>>;

export interface RenderOptions {
  /** Added to Go's and Sprig's functions, and preferred to them. */
  functions?: TemplateFunctions;
  /** Decides what the random functions give, together with the template's name. Without it they are refused. */
  seed?: string;
  /** What the clock reads. Without it `now` is refused. */
  now?: Date;
}

export interface RenderContext {
  /** Renders another template within this render's limits, seed and clock. It sees only the given extra functions. */
  render(name: string, text: string, data: unknown, functions?: TemplateFunctions): string;
  randomBytes(count: number): Buffer;
  now(): Date;
}

/** Declares a function whose arguments get Go's checks. `context` may come first, and a `...` parameter last. */
export function defineFunction<const Declared extends readonly Parameter[]>(
  parameters: Declared,
  run: (...values: Arguments<Declared>) => unknown,
): TemplateFunction {
  return builtin(parameters, (...values) => toValue(run(...values)));
}

/** Like `defineFunction`, for a function whose result needs no conversion. */
export function builtin<const Declared extends readonly Parameter[]>(
  parameters: Declared,
  run: (...values: Arguments<Declared>) => Value,
): TemplateFunction {
  const takesContext = parameters[0] === 'context';
  const rest = parameters.at(-1)?.startsWith('...') ? parameters.at(-1)?.slice(3) : undefined;
  return {
    takesContext,
    fixed: parameters.slice(takesContext ? 1 : 0, rest ? -1 : undefined) as ArgumentType[],
    rest: rest as ArgumentType | undefined,
    run: run as TemplateFunction['run'],
  };
}

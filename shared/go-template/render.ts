import { createCipheriv, hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { InputError } from '../data/errors.ts';
import { validText } from './bytes.ts';
import { Execution, findFunction } from './execute.ts';
import type { RenderContext, RenderOptions, TemplateFunctions } from './functions.ts';
import { spendText, TEMPLATE_LIMITS, withBudget } from './limits.ts';
import { isBlank, parse } from './parser.ts';
import { type Template, TemplateSyntaxError } from './syntax.ts';
import { toValue } from './values.ts';

/** Past this, a message stops gaining the places of the templates that led to it. */
const MAX_TRACE_LENGTH = 1000;
const located = new WeakSet<Error>();

const parsed = new LRUCache<string, Template>({
  max: 1000,
  maxSize: 2 * TEMPLATE_LIMITS.sourceLength,
  sizeCalculation: (_, text) => text.length + 1,
});

/** Renders `text` over plain data. `name` stands in error messages. */
export function renderTemplate(name: string, text: string, data: unknown, options: RenderOptions = {}): string {
  return validText(withBudget(() => createContext(name, options).render(name, text, data, options.functions)));
}

export interface TemplateMentions {
  /** Every name after a dot: `a` and `b` for `$x.a.b`. */
  fields: ReadonlySet<string>;
  functions: ReadonlySet<string>;
  /** Every string constant, since `index . "a"` reaches a field too. */
  strings: ReadonlySet<string>;
}

/** Checks the syntax of a template and says what it mentions, whether or not a render would get there. */
export function inspectTemplate(name: string, text: string): TemplateMentions {
  const { fields, functions, strings } = templateFor(name, text);
  return { fields, functions: new Set(functions.keys()), strings };
}

function templateFor(name: string, text: string): Template {
  const cached = parsed.get(text);
  if (cached) return cached;
  if (text.length > TEMPLATE_LIMITS.sourceLength) {
    throw new InputError(
      `${name}: the template is longer than the limit of ${TEMPLATE_LIMITS.sourceLength} characters`,
    );
  }
  spendText(text.length);
  try {
    const template = parse(text);
    parsed.set(text, template);
    return template;
  } catch (error) {
    if (!(error instanceof TemplateSyntaxError)) throw error;
    throw new InputError(`${placeOf(name, text, error.at)}: ${error.message}`);
  }
}

function createContext(rootName: string, { seed, now }: RenderOptions): RenderContext {
  let stream: ReturnType<typeof createCipheriv> | undefined;
  const context: RenderContext = {
    render: (name, text, data, functions) => execute(name, text, data, functions, context),
    randomBytes(count) {
      if (seed === undefined) throw new InputError('random values are not available here: renders must be repeatable');
      spendText(count);
      // The key stream of a cipher: repeatable from the seed, and unpredictable without it.
      stream ??= createCipheriv(
        'aes-256-ctr',
        hash('sha256', JSON.stringify([seed, rootName]), 'buffer'),
        Buffer.alloc(16),
      );
      return stream.update(Buffer.alloc(count));
    },
    now() {
      if (now === undefined) throw new InputError('the clock is not available here: renders must be repeatable');
      return now;
    },
  };
  return context;
}

function execute(
  name: string,
  text: string,
  data: unknown,
  functions: TemplateFunctions | undefined,
  context: RenderContext,
): string {
  const { body, definitions, functions: mentioned } = templateFor(name, text);
  for (const [used, at] of mentioned) {
    if (!findFunction(used, functions))
      throw new InputError(`${placeOf(name, text, at)}: function "${used}" not defined`);
  }
  const findDefinition = (wanted: string) => (wanted === name && !isBlank(body) ? body : definitions.get(wanted));
  const execution = new Execution({ findDefinition, functions, context });
  try {
    return execution.run(findDefinition(name) ?? body, toValue(data));
  } catch (error) {
    if (error instanceof InputError && (error.message.length < MAX_TRACE_LENGTH || !located.has(error))) {
      const calling = execution.calling ? `${execution.calling}: ` : '';
      error.message = `${placeOf(name, text, execution.at)}: ${calling}${error.message}`;
      located.add(error);
    }
    throw error;
  }
}

function placeOf(name: string, text: string, at: number): string {
  const lines = text.slice(0, at).split('\n');
  return `${name}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

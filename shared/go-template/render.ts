import { createCipheriv, hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { InputError, within } from '../data/errors.ts';
import { validText } from './bytes.ts';
import { Execution, findFunction } from './execute.ts';
import type { RenderContext, RenderOptions, TemplateFunctions } from './functions.ts';
import { spend, spendText, TEMPLATE_LIMITS, withBudget } from './limits.ts';
import { isBlank, parse } from './parser.ts';
import { type Template, TemplateSyntaxError } from './syntax.ts';
import { toValue } from './values.ts';

/** An error from renders inside renders names this many of the innermost places, and the outermost. */
const TRACE_PLACES = 5;
const traces = new WeakMap<Error, string[]>();

const CACHE_BYTES = 32 * 1024 * 1024;
const BYTES_PER_TOKEN = 100;
const parsed = new LRUCache<string, Template>({
  max: 1000,
  maxSize: CACHE_BYTES,
  sizeCalculation: ({ tokenCount }, text) => 1 + 2 * text.length + BYTES_PER_TOKEN * tokenCount,
});

/** Renders `text` over plain data. `name` stands in error messages. */
export function renderTemplate(name: string, text: string, data: unknown, options: RenderOptions = {}): string {
  return withBudget(() => {
    const output = createContext(name, options).render(name, text, data, options.functions);
    return within(name, () => validText(output));
  });
}

function templateFor(name: string, text: string): Template {
  const cached = parsed.get(text);
  if (cached) return cached;
  if (text.length > TEMPLATE_LIMITS.sourceLength) {
    throw new InputError(
      `${name}: the template is longer than the limit of ${TEMPLATE_LIMITS.sourceLength} characters`,
    );
  }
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
  const { body, definitions, functions: mentioned, tokenCount } = templateFor(name, text);
  // Counted whether or not the cache had it, so that a render always takes the same number of steps.
  spend(tokenCount);
  spendText(text.length);
  for (const [used, at] of mentioned) {
    if (!findFunction(used, functions))
      throw new InputError(`${placeOf(name, text, at)}: function "${used}" not defined`);
  }
  const hasOwnBody = !isBlank(body);
  const findDefinition = (wanted: string) => (wanted === name && hasOwnBody ? body : definitions.get(wanted));
  const execution = new Execution({ findDefinition, functions, context });
  try {
    return execution.run(findDefinition(name) ?? body, toValue(data));
  } catch (error) {
    const calling = execution.calling ? `: ${execution.calling}` : '';
    if (error instanceof InputError) addPlace(error, placeOf(name, text, execution.at) + calling);
    throw error;
  }
}

function addPlace(error: Error, place: string): void {
  const messages = traces.get(error) ?? [];
  traces.set(error, messages);
  messages.push(error.message);
  error.message = `${place}: ${messages[TRACE_PLACES] ?? error.message}`;
}

function placeOf(name: string, text: string, at: number): string {
  const lines = text.slice(0, at).split('\n');
  return `${name}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

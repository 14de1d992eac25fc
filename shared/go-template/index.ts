/**
 * Go's text/template with Sprig and `missingkey=error`. Pure: no files, environment, network or clock.
 *
 *     const functions = {
 *       // A `json` parameter arrives as plain data. A result may be plain data too; a bigint is an int64.
 *       portCount: defineFunction(['json'], (ports) => BigInt(Array.isArray(ports) ? ports.length : 0)),
 *       // `context` takes no argument from the template. A `...` parameter collects the rest into one array.
 *       call: defineFunction(['context', 'string', '...any'], (context, name, [arg0]) =>
 *         context.render(name, libraryText(name), { arg0 }),
 *       ),
 *     };
 *     renderTemplate('my.cnf', text, { component }, { functions, seed, now });
 *
 * A function fails by throwing an InputError, which gains the place in the template. Other errors pass through as
 * they are. `data` is never changed, and is only read as far as the template looks.
 *
 * `sprintf(format, values)` is Go's.
 */
export { sprintf } from './format.ts';
export {
  defineFunction,
  type RenderContext,
  type RenderOptions,
  type TemplateFunction,
  type TemplateFunctions,
} from './functions.ts';
export { TEMPLATE_LIMITS } from './limits.ts';
export { renderTemplate } from './render.ts';
export { Dict, stringList, toPlain, toValue, type Value } from './values.ts';

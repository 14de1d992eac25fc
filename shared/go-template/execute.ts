import { InputError } from '../data/errors.ts';
import { own } from '../data/json.ts';
import {
  checkCount,
  constantValue,
  convertArgument,
  convertConstant,
  convertField,
  spendOnResult,
} from './arguments.ts';
import { BUILTINS, SHORT_CIRCUITS } from './builtins.ts';
import { textOf } from './format.ts';
import type { ArgumentType, RenderContext, TemplateFunction, TemplateFunctions } from './functions.ts';
import { ascend, descend, spend, spendOutput, spendText } from './limits.ts';
import { Scope } from './scope.ts';
import { SPRIG } from './sprig/index.ts';
import type { Branch, Command, Control, Expression, Field, Node, Pipeline } from './syntax.ts';
import { Dict, Integer, int, integerOf, isTrue, Struct, typeOf, type Value } from './values.ts';

const STANDARD = new Map(Object.entries({ ...BUILTINS, ...SPRIG }));

export function findFunction(name: string, extra: TemplateFunctions | undefined): TemplateFunction | undefined {
  return own(extra, name) ?? STANDARD.get(name);
}

export interface Environment {
  findDefinition(name: string): readonly Node[] | undefined;
  functions: TemplateFunctions | undefined;
  context: RenderContext;
}

type Jump = 'break' | 'continue' | undefined;
const NO_OPERANDS: readonly Expression[] = [];

/** One run of a template. */
export class Execution {
  /** Where the run is, for the message if it fails. */
  at = 0;
  /** The function that is running, if one is. */
  calling: string | undefined;
  #output = '';
  #scope = new Scope<Value>(null);
  readonly #environment: Environment;

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  run(body: readonly Node[], data: Value): string {
    const outer = this.#scope;
    this.#scope = new Scope(data);
    this.#walk(body, data);
    this.#scope = outer;
    return this.#output;
  }

  #walk(nodes: readonly Node[], dot: Value): Jump {
    descend();
    let jump: Jump;
    for (const node of nodes) {
      this.at = node.at;
      spend(1);
      jump = this.#step(node, dot);
      if (jump) break;
    }
    ascend();
    return jump;
  }

  #step(node: Node, dot: Value): Jump {
    switch (node.kind) {
      case 'text':
        return this.#write(node.text);
      case 'pipeline': {
        const value = this.#pipeline(node, dot);
        return node.variables.length > 0 ? undefined : this.#write(value === null ? '<no value>' : textOf(value));
      }
      case 'template': {
        spendText(node.name.length);
        const body = this.#environment.findDefinition(node.name);
        if (!body) throw new InputError(`template "${node.name}" not defined`);
        this.run(body, node.pipeline ? this.#pipeline(node.pipeline, dot) : null);
        return undefined;
      }
      case 'break':
      case 'continue':
        return node.kind;
      default: {
        const mark = this.#scope.enter();
        const jump =
          node.kind === 'range' ? this.#range(node.branches[0], node.otherwise, dot) : this.#choose(node, dot);
        this.#scope.leave(mark);
        return jump;
      }
    }
  }

  #write(text: string): undefined {
    spendOutput(text.length);
    this.#output += text;
  }

  #choose({ kind, branches, otherwise }: Control, dot: Value): Jump {
    for (const { pipeline, body } of branches) {
      const value = this.#pipeline(pipeline, dot);
      if (isTrue(value)) return this.#walk(body, kind === 'with' ? value : dot);
    }
    return this.#walk(otherwise, dot);
  }

  #range({ pipeline, body }: Branch, otherwise: readonly Node[], dot: Value): Jump {
    const [first, second] = pipeline.variables;
    let isEmpty = true;
    for (const [key, item] of itemsOf(this.#pipeline(pipeline, dot), second !== undefined)) {
      isEmpty = false;
      spend(1);
      if (first) this.#scope.assign(first, second ? key : item);
      if (second) this.#scope.assign(second, item);
      const mark = this.#scope.enter();
      const jump = this.#walk(body, item);
      this.#scope.leave(mark);
      if (jump === 'break') break;
    }
    // In Go, a `break` in the `else` part ends only this loop, while a `continue` reaches the one around it.
    return isEmpty && this.#walk(otherwise, dot) === 'continue' ? 'continue' : undefined;
  }

  #pipeline({ commands, variables, assigns, at }: Pipeline, dot: Value): Value {
    descend();
    let piped: Value | undefined;
    for (const command of commands) piped = this.#command(command, dot, piped);
    ascend();
    const value = piped ?? null;
    this.at = at;
    for (const name of variables) {
      if (!assigns) this.#scope.declare(name, value);
      else if (this.#scope.get(name) !== undefined) this.#scope.assign(name, value);
      else throw new InputError(`undefined variable "${name}"; declare it with :=`);
    }
    return value;
  }

  #command({ head, operands }: Command, dot: Value, piped: Value | undefined): Value {
    this.at = head.at;
    if (head.kind === 'field') return this.#field(head, operands, dot, piped);
    if (head.kind === 'function') return this.#call(head, this.#function(head.name), operands, dot, piped);
    if (operands.length > 0 || piped !== undefined) throw new InputError("can't give argument to non-function");
    if (head.kind === 'nil') throw new InputError('nil is not a command');
    return this.#evaluate(head, dot);
  }

  #evaluate(expression: Expression, dot: Value): Value {
    this.at = expression.at;
    spend(1);
    switch (expression.kind) {
      case 'constant':
        return constantValue(expression);
      case 'dot':
        return dot;
      case 'nil':
        return null;
      case 'variable':
        return this.#variable(expression.name);
      case 'pipeline':
        return this.#pipeline(expression, dot);
      case 'field':
        return this.#field(expression, NO_OPERANDS, dot, undefined);
      case 'function':
        return this.#call(expression, this.#function(expression.name), NO_OPERANDS, dot, undefined);
    }
  }

  #variable(name: string): Value {
    const value = this.#scope.get(name);
    if (value === undefined) throw new InputError(`undefined variable "${name}"`);
    return value;
  }

  #function(name: string): TemplateFunction {
    const found = findFunction(name, this.#environment.functions);
    if (!found) throw new InputError(`function "${name}" not defined`);
    return found;
  }

  #field({ receiver, names, at }: Field, operands: readonly Expression[], dot: Value, piped: Value | undefined): Value {
    let value = this.#evaluate(receiver, dot);
    let remaining = names.length;
    spend(remaining);
    for (const name of names) {
      this.at = at;
      const isLast = --remaining === 0;
      const method = value instanceof Struct ? value.method(name) : undefined;
      if (method) {
        value = this.#call({ name, at }, method, isLast ? operands : NO_OPERANDS, dot, isLast ? piped : undefined);
        continue;
      }
      value = entryOf(value, name);
      if (isLast && (operands.length > 0 || piped !== undefined)) {
        throw new InputError(`${name} is not a method but has arguments`);
      }
    }
    return value;
  }

  #call(
    { name, at }: { name: string; at: number },
    callee: TemplateFunction,
    operands: readonly Expression[],
    dot: Value,
    piped: Value | undefined,
  ): Value {
    spend(1);
    checkCount(name, callee, operands.length + Number(piped !== undefined));
    const stopsAt = SHORT_CIRCUITS.get(callee);
    const { fixed, rest = 'any' } = callee;
    const values: unknown[] = [];
    for (const operand of operands) {
      const value = this.#argument(operand, fixed[values.length] ?? rest, dot);
      if (stopsAt !== undefined && isTrue(value as Value) === stopsAt) return value as Value;
      values.push(value);
    }
    this.at = at;
    this.calling = name;
    if (piped !== undefined) values.push(convertArgument(piped, fixed[values.length] ?? rest));
    if (callee.rest) values.push(values.splice(fixed.length));
    if (callee.takesContext) values.unshift(this.#environment.context);
    const result = callee.run(...values);
    spendOnResult(result);
    this.calling = undefined;
    return result;
  }

  #argument(operand: Expression, type: ArgumentType, dot: Value): unknown {
    if (operand.kind === 'constant') {
      this.at = operand.at;
      spend(1);
      return convertConstant(operand, type);
    }
    const value = this.#evaluate(operand, dot);
    return operand.kind === 'field' ? convertField(value, type) : convertArgument(value, type);
  }
}

function entryOf(receiver: Value, name: string): Value {
  if (!(receiver instanceof Dict)) {
    throw new InputError(`can't evaluate field ${name} in ${receiver === null ? 'nil' : `type ${typeOf(receiver)}`}`);
  }
  const value = receiver.get(name);
  if (value === undefined) throw new InputError(`map has no entry for key "${name}"`);
  return value;
}

function* itemsOf(value: Value, needsKeys: boolean): Generator<[key: Value, item: Value]> {
  const count = integerOf(value);
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield [needsKeys ? int(index) : null, item];
  } else if (value instanceof Dict) {
    yield* value.entries();
  } else if (count !== undefined) {
    if (needsKeys) throw new InputError("can't use an integer to iterate over more than one variable");
    for (let at = 0n; at < count; at++) yield [null, value instanceof Integer ? new Integer(value.type, at) : at];
  } else if (value !== null) {
    throw new InputError(`range can't iterate over a ${typeOf(value)}`);
  }
}

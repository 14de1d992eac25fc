import { parseCharacter, parseNumber, parseString } from './constants.ts';
import { type Token, tokenize } from './lexer.ts';
import { TEMPLATE_LIMITS } from './limits.ts';
import { Scope } from './scope.ts';
import {
  type Command,
  type Control,
  type Expression,
  type Node,
  type Pipeline,
  type Template,
  TemplateSyntaxError,
} from './syntax.ts';

const KEYWORDS = new Set(['block', 'break', 'continue', 'define', 'else', 'end', 'if', 'range', 'template', 'with']);

export function parse(source: string): Template {
  return new Parser(source).parse();
}

/** Whether a body holds only white space, so that another of the same name may replace it. */
export function isBlank(body: readonly Node[]): boolean {
  return body.every((node) => node.kind === 'text' && node.text.trim() === '');
}

class Parser {
  readonly #tokens: Token[];
  readonly #end: Token;
  readonly #definitions = new Map<string, Node[]>();
  readonly #functions = new Map<string, number>();
  #next = 0;
  #nesting = 0;
  #loops = 0;
  #scope = new Scope(true);

  constructor(source: string) {
    this.#tokens = tokenize(source);
    this.#end = { kind: 'end', text: 'end of template', at: source.length, spaced: false };
  }

  parse(): Template {
    const body = this.#body();
    if (this.#peek().kind !== 'end') throw unexpected(this.#peek(1), 'a template with no open block');
    return { body, definitions: this.#definitions, functions: this.#functions, tokenCount: this.#tokens.length };
  }

  /** Reads up to an `else`, an `end` or the end of the text. */
  #body(): Node[] {
    const nodes: Node[] = [];
    while (this.#peek().kind !== 'end' && !this.#isAtAction('end') && !this.#isAtAction('else')) {
      const { kind, text, at } = this.#take();
      if (kind === 'text') nodes.push({ kind, at, text });
      else if (this.#nesting === 0 && this.#peek().text === 'define') this.#define(this.#take());
      else nodes.push(this.#action());
    }
    return nodes;
  }

  #action(): Node {
    const keyword = this.#peek();
    const { text: kind, at } = keyword;
    if (!KEYWORDS.has(kind)) return this.#pipeline('command');
    this.#take();
    if (kind === 'if' || kind === 'with' || kind === 'range') return this.#control(kind, keyword);
    if (kind === 'break' || kind === 'continue') {
      this.#expect('}}', kind);
      if (this.#loops === 0) throw new TemplateSyntaxError(at, `{{${kind}}} outside {{range}}`);
      return { kind, at };
    }
    if (kind === 'define') throw new TemplateSyntaxError(at, '{{define}} inside another block');
    const name = this.#templateName(kind);
    const pipeline = kind === 'template' && this.#accept('}}') ? undefined : this.#pipeline(kind);
    if (kind === 'block') this.#definition(name, keyword);
    return { kind: 'template', at, name, pipeline };
  }

  #control(kind: Control['kind'], keyword: Token): Control {
    const mark = this.#scope.enter();
    this.#nest(keyword);
    const branch = () => {
      const pipeline = this.#pipeline(kind);
      this.#loops += Number(kind === 'range');
      const body = this.#body();
      this.#loops -= Number(kind === 'range');
      return { pipeline, body };
    };
    const control: Control = { kind, at: keyword.at, branches: [branch()], otherwise: [] };
    while (this.#isAtAction('else')) {
      this.#next += 2;
      if (kind === 'range' || !this.#accept(kind)) {
        this.#expect('}}', 'else');
        control.otherwise = this.#body();
        break;
      }
      control.branches.push(branch());
    }
    this.#close(keyword);
    this.#scope.leave(mark);
    return control;
  }

  #define(keyword: Token): void {
    const name = this.#templateName('define');
    this.#expect('}}', 'define');
    this.#definition(name, keyword);
  }

  #definition(name: string, keyword: Token): void {
    const outer = [this.#scope, this.#loops] as const;
    [this.#scope, this.#loops] = [new Scope(true), 0];
    this.#nest(keyword);
    const body = this.#body();
    this.#close(keyword);
    [this.#scope, this.#loops] = outer;
    if (isBlank(this.#definitions.get(name) ?? [])) this.#definitions.set(name, body);
    else if (!isBlank(body)) throw new TemplateSyntaxError(keyword.at, `multiple definition of template "${name}"`);
  }

  #templateName(clause: string): string {
    const token = this.#take();
    if (token.kind !== 'string') throw unexpected(token, clause);
    return parseString(token);
  }

  #nest({ at }: Token): void {
    if (++this.#nesting <= TEMPLATE_LIMITS.nesting) return;
    throw new TemplateSyntaxError(at, `nested deeper than the limit of ${TEMPLATE_LIMITS.nesting} levels`);
  }

  #close(keyword: Token): void {
    if (this.#peek().kind === 'end') throw new TemplateSyntaxError(keyword.at, `{{${keyword.text}}} has no {{end}}`);
    this.#take();
    this.#expect('end', keyword.text);
    this.#expect('}}', 'end');
    this.#nesting--;
  }

  #pipeline(clause: string, closer = '}}'): Pipeline {
    const { at } = this.#peek();
    const { variables, assigns } = this.#declaration(clause);
    const commands: Command[] = [];
    while (!this.#accept(closer)) {
      const command = this.#command(clause);
      if (commands.length > 0 && ['constant', 'dot', 'nil'].includes(command.head.kind)) {
        throw new TemplateSyntaxError(
          command.head.at,
          `non executable command in pipeline stage ${commands.length + 1}`,
        );
      }
      commands.push(command);
    }
    if (commands.length === 0) throw new TemplateSyntaxError(at, `missing value for ${clause}`);
    return { kind: 'pipeline', at, variables, assigns, commands };
  }

  #declaration(clause: string): Pick<Pipeline, 'variables' | 'assigns'> {
    const count = clause === 'range' && this.#peek(1).text === ',' && this.#peek(2).kind === 'variable' ? 2 : 1;
    const operator = this.#peek(2 * count - 1).text;
    if (this.#peek().kind !== 'variable' || (operator !== ':=' && operator !== '=')) {
      return { variables: [], assigns: false };
    }
    const variables = [this.#peek().text, this.#peek(2).text].slice(0, count);
    this.#next += 2 * count;
    for (const name of variables) this.#scope.declare(name, true);
    return { variables, assigns: operator === '=' };
  }

  #command(clause: string): Command {
    const command: Command = { head: this.#operand(clause), operands: [] };
    while (!this.#accept('|') && this.#peek().text !== '}}' && this.#peek().text !== ')') {
      if (!this.#peek().spaced) throw unexpected(this.#peek(), 'operand');
      command.operands.push(this.#operand(clause));
    }
    return command;
  }

  #operand(clause: string): Expression {
    const { kind, at } = this.#peek();
    const names = kind === 'field' ? [this.#take().text.slice(1)] : [];
    const receiver: Expression = kind === 'field' ? { kind: 'dot', at } : this.#term(clause);
    while (this.#peek().kind === 'field' && !this.#peek().spaced) {
      if (names.length === 0 && ['constant', 'dot', 'nil'].includes(receiver.kind))
        throw unexpected(this.#peek(), 'operand');
      names.push(this.#take().text.slice(1));
    }
    return names.length === 0 ? receiver : { kind: 'field', at, receiver, names };
  }

  #term(clause: string): Expression {
    const token = this.#take();
    const { kind, text, at } = token;
    if (kind === 'number') return parseNumber(token);
    if (kind === 'character') return parseCharacter(token);
    if (kind === 'word' && !KEYWORDS.has(text)) return this.#word(token);
    if (kind === 'string') return { kind: 'constant', at, value: parseString(token) };
    if (kind === 'variable') {
      if (!this.#scope.get(text)) throw new TemplateSyntaxError(at, `undefined variable "${text}"`);
      return { kind, at, name: text };
    }
    if (text === '.') return { kind: 'dot', at };
    if (text !== '(') throw unexpected(token, clause);
    this.#nest(token);
    const pipeline = this.#pipeline('parenthesized pipeline', ')');
    this.#nesting--;
    return pipeline;
  }

  #word({ text, at }: Token): Expression {
    if (text === 'nil') return { kind: text, at };
    if (text === 'true' || text === 'false') return { kind: 'constant', at, value: text === 'true' };
    if (!this.#functions.has(text)) this.#functions.set(text, at);
    return { kind: 'function', at, name: text };
  }

  #isAtAction(keyword: string): boolean {
    return this.#peek().kind === 'open' && this.#peek(1).text === keyword;
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#next + ahead] ?? this.#end;
  }

  #take(): Token {
    return this.#tokens[this.#next++] ?? this.#end;
  }

  #accept(text: string): boolean {
    const isThere = this.#peek().text === text;
    if (isThere) this.#next++;
    return isThere;
  }

  #expect(text: string, clause: string): void {
    if (!this.#accept(text)) throw unexpected(this.#peek(), clause);
  }
}

function unexpected({ kind, text, at }: Token, clause: string): TemplateSyntaxError {
  return new TemplateSyntaxError(
    at,
    `unexpected ${kind === 'string' ? 'string' : `"${text.slice(0, 40)}"`} in ${clause}`,
  );
}

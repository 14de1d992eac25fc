import { CueLimitError, placeOf, unsupported } from '../errors.ts';
import { CUE_LIMITS } from '../limits.ts';
import { Lexer } from './lexer.ts';
import { readNumber, readString } from './literals.ts';
import type { BinaryOperator, Disjunction, Expression, Span, UnaryOperator } from './tree.ts';

const PRECEDENCE = new Map<string, number>(
  [
    ['||'],
    ['&&'],
    ['==', '!=', '<', '<=', '>', '>=', '=~', '!~'],
    ['+', '-'],
    ['*', '/', 'div', 'mod', 'quo', 'rem'],
  ].flatMap((operators, level) => operators.map((operator) => [operator, level + 1] as const)),
);
const UNARY_OPERATORS = new Set(['+', '-', '!', '*', '<', '<=', '>', '>=', '!=', '=~', '!~']);
const CONSTANTS = new Map([
  ['null', null],
  ['true', true],
  ['false', false],
]);

/** Operators and operands. Structs and lists hold declarations, which the subclass knows. */
export abstract class ExpressionParser extends Lexer {
  protected depth = 0;

  protected abstract parseStruct(): Expression;
  protected abstract parseList(): Expression;

  protected accept(token: string): boolean {
    if (this.token !== token) return false;
    this.next();
    return true;
  }

  protected expect(token: string): void {
    if (!this.accept(token)) this.unexpected(`'${token}'`);
  }

  protected unexpected(wanted: string): never {
    if (this.token === '~') throw unsupported("CUE's experimental postfix aliases", this.spanFrom(this.start));
    const described = { end: 'the end of the file', quote: 'a string', number: 'a number' }[this.token];
    return this.fail(`expected ${wanted}, found ${described ?? (this.spelling ? `'${this.spelling}'` : 'a line end')}`);
  }

  protected parseName(): string {
    const name = this.spelling;
    if (!this.accept('name')) this.unexpected('a name');
    return name;
  }

  protected spanFrom(start: number): Span {
    return { source: this.source, start, end: this.previousEnd };
  }

  protected descend(): void {
    if (++this.depth <= CUE_LIMITS.nesting) return;
    throw new CueLimitError(
      `${placeOf(this.spanFrom(this.start))}nested past the limit of ${CUE_LIMITS.nesting} levels`,
    );
  }

  protected parseExpression(): Expression {
    const { start, depth } = this;
    this.descend();
    let result = this.parseConjunction();
    if (this.token === '|') {
      const alternatives = [alternativeOf(result)];
      while (this.accept('|')) alternatives.push(alternativeOf(this.parseConjunction()));
      result = { type: 'disjunction', source: this.source, start, end: this.previousEnd, alternatives };
    }
    this.depth = depth;
    return result;
  }

  private parseConjunction(): Expression {
    const { start } = this;
    const first = this.parseBinary(1);
    if (this.token !== '&') return first;
    const operands = [first];
    while (this.accept('&')) operands.push(this.parseBinary(1));
    return { type: 'conjunction', source: this.source, start, end: this.previousEnd, operands };
  }

  private parseBinary(minimum: number): Expression {
    const { source, start, depth } = this;
    let left = this.parseUnary();
    for (;;) {
      const operator = (this.token === 'name' ? this.spelling : this.token) as BinaryOperator;
      const precedence = PRECEDENCE.get(operator) ?? 0;
      if (precedence < minimum) break;
      this.descend();
      this.next();
      const right = this.parseBinary(precedence + 1);
      left = { type: 'binary', source, start, end: this.previousEnd, operator, left, right };
    }
    this.depth = depth;
    return left;
  }

  private parseUnary(): Expression {
    const { source, start, token, depth } = this;
    if (token === '==') throw unsupported("CUE's unary ==", this.spanFrom(start));
    let result: Expression;
    if (UNARY_OPERATORS.has(token)) {
      this.descend();
      this.next();
      const operand = this.parseUnary();
      result = { type: 'unary', source, start, end: this.previousEnd, operator: token as UnaryOperator, operand };
    } else {
      result = this.parseOperand();
      while (this.token === '.' || this.token === '[' || this.token === '(') result = this.parseSuffix(result, start);
    }
    this.depth = depth;
    return result;
  }

  private parseSuffix(target: Expression, start: number): Expression {
    this.descend();
    if (this.accept('.')) {
      const quoted = this.token === 'quote';
      const name = quoted ? this.parsePlainString() : this.parseName();
      return { type: 'selector', source: this.source, start, end: this.previousEnd, target, name, quoted };
    }
    if (this.accept('(')) {
      const values: Expression[] = [];
      while (this.token !== ')') {
        values.push(this.parseExpression());
        if (!this.accept(',')) break;
      }
      this.expect(')');
      return { type: 'call', ...this.spanFrom(start), target, arguments: values };
    }
    this.next();
    const low = this.token === ':' ? undefined : this.parseExpression();
    if (low && this.token !== ':') {
      this.close(']');
      return { type: 'index', ...this.spanFrom(start), target, index: low };
    }
    this.next();
    const high = this.token === ']' ? undefined : this.parseExpression();
    this.close(']');
    return { type: 'slice', ...this.spanFrom(start), target, low, high };
  }

  private close(bracket: string): void {
    this.accept(',');
    this.expect(bracket);
  }

  protected parsePlainString(): string {
    const { start } = this;
    const literal = this.token === 'quote' ? this.parseOperand() : this.unexpected('a string');
    if (literal.type === 'literal' && typeof literal.value === 'string') return literal.value;
    return this.fail('expected a plain string', start);
  }

  private parseOperand(): Expression {
    const { source, start, end } = this;
    let operand: Expression;
    switch (this.token) {
      case '{':
        return this.parseStruct();
      case '[':
        return this.parseList();
      case '(':
        this.next();
        operand = this.parseExpression();
        this.close(')');
        return operand;
      case 'name': {
        const name = this.spelling;
        const value = CONSTANTS.get(name);
        operand =
          value === undefined
            ? { type: 'identifier', source, start, end, name }
            : { type: 'literal', source, start, end, value };
        break;
      }
      case 'quote':
        operand = readString(this, () => this.parseExpression());
        break;
      case 'number':
        operand = { type: 'literal', source, start, end, value: readNumber(this) };
        break;
      case '_|_':
        operand = { type: 'bottom', source, start, end };
        break;
      default:
        return this.unexpected('a value');
    }
    this.next();
    return operand;
  }
}

function alternativeOf(expression: Expression): Disjunction['alternatives'][number] {
  const isDefault = expression.type === 'unary' && expression.operator === '*';
  return { expression: isDefault ? expression.operand : expression, isDefault };
}

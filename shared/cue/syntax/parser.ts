import { CueLimitError, unsupported } from '../errors.ts';
import { CUE_LIMITS, metered } from '../limits.ts';
import { ExpressionParser } from './expression-parser.ts';
import type {
  Attribute,
  Clause,
  Comprehension,
  CueFile,
  Declaration,
  Ellipsis,
  Expression,
  Field,
  Import,
  Label,
  Let,
  List,
  Span,
  Struct,
} from './tree.ts';

/** After one of these, a word such as `if` is a plain name. */
const NOT_AFTER_KEYWORD = /[ \t]*(?:[:?,}\]\n]|!\s*:|=(?![=~])|$)/y;
const NO_ATTRIBUTES: readonly Attribute[] = [];

/** Checks syntax only: names and imports are checked when files are compiled. */
export function parseCue(text: string, fileName: string): CueFile {
  if (text.length > CUE_LIMITS.sourceLength) {
    throw new CueLimitError(`${fileName}: longer than the limit of ${CUE_LIMITS.sourceLength} characters`);
  }
  const source = { name: fileName, text: text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n') };
  return metered(() => new Parser(source).parseFile());
}

class Parser extends ExpressionParser {
  parseFile(): CueFile {
    const leading: Declaration[] = [];
    while (this.token === 'attribute') {
      leading.push(this.parseAttribute());
      this.accept(',');
    }
    let packageName: string | undefined;
    if (this.acceptKeyword('package')) {
      packageName = this.parseName();
      this.endDeclaration('end');
    }
    const imports: Import[] = [];
    while (this.acceptKeyword('import')) {
      this.parseImports(imports);
      this.endDeclaration('end');
    }
    const declarations = leading.concat(this.parseDeclarations('end'));
    const { source, comments } = this;
    return { type: 'file', source, start: 0, end: source.text.length, packageName, imports, declarations, comments };
  }

  private atKeyword(word: string): boolean {
    if (this.token !== 'name' || this.end - this.start !== word.length || !this.text.startsWith(word, this.start))
      return false;
    NOT_AFTER_KEYWORD.lastIndex = this.end;
    return !NOT_AFTER_KEYWORD.test(this.text);
  }

  private acceptKeyword(word: string): boolean {
    return this.atKeyword(word) && this.accept('name');
  }

  private parseImports(imports: Import[]): void {
    const grouped = this.accept('(');
    while (!grouped || !this.accept(')')) {
      const { start } = this;
      const alias = this.token === 'name' ? this.parseName() : undefined;
      const [path = '', qualifier] = this.parsePlainString().split(':');
      const name = alias ?? qualifier ?? path.slice(path.lastIndexOf('/') + 1).replace(/@.*/, '');
      imports.push({ type: 'import', ...this.spanFrom(start), path, name });
      if (!grouped) return;
      this.endDeclaration(')');
    }
  }

  private endDeclaration(closing: string): void {
    if (this.token !== closing && !this.accept(','))
      this.unexpected(closing === 'end' ? "',' or a new line" : `',' or '${closing}'`);
  }

  private parseDeclarations(closing: string): Declaration[] {
    const declarations: Declaration[] = [];
    while (this.token !== closing) {
      if (this.token === 'end') this.unexpected(`'${closing}'`);
      const declaration = this.parseDeclaration();
      declarations.push(declaration);
      // CUE needs no comma after a comprehension or an ellipsis.
      if (declaration.type === 'comprehension' || declaration.type === 'ellipsis') this.accept(',');
      else this.endDeclaration(closing);
    }
    return declarations;
  }

  private parseDeclaration(): Declaration {
    if (this.token === '...') return this.parseEllipsis();
    if (this.token === 'attribute') return this.parseAttribute();
    if (this.atKeyword('let')) return this.parseLet();
    if (this.atComprehension()) return this.parseComprehension();
    const { start } = this;
    const parsed = this.parseFieldOrValue(this.doc);
    if (parsed.type === 'field') return parsed;
    if (parsed.type === 'alias') this.fail("an alias needs a field; to name a value, write 'let name = value'", start);
    return { type: 'embedding', ...this.spanFrom(start), expression: parsed };
  }

  /** A label reads as an expression until the colon shows what it was. */
  private parseFieldOrValue(doc: Span | undefined): Field | Expression {
    const { source, start } = this;
    let opening = this.token;
    let expression = this.parseExpression();
    let alias: string | undefined;
    if (expression.type === 'identifier' && this.accept('=')) {
      alias = expression.name;
      opening = this.token;
      expression = this.parseExpression();
    }
    const presence = this.accept('?') ? 'optional' : this.accept('!') ? 'required' : 'regular';
    if (presence === 'regular' && this.token !== ':') {
      return alias === undefined ? expression : { type: 'alias', ...this.spanFrom(start), name: alias, expression };
    }
    const label = this.labelOf(expression, opening);
    this.expect(':');
    this.descend();
    const inner = this.parseFieldOrValue(this.doc ?? doc);
    this.depth--;
    const isShorthand = inner.type === 'field';
    const value: Expression = isShorthand
      ? { type: 'struct', source, start: inner.start, end: inner.end, declarations: [inner] }
      : inner;
    const attributes = this.token === 'attribute' ? this.parseAttributes() : NO_ATTRIBUTES;
    // The comment above `a: b: 1` is about `b`.
    return {
      type: 'field',
      source,
      start,
      end: this.previousEnd,
      label,
      presence,
      alias,
      value,
      attributes,
      doc: isShorthand ? undefined : doc,
    };
  }

  private labelOf(expression: Expression, opening: string): Label {
    if (opening === '(' || expression.type === 'interpolation') return { type: 'dynamic', expression };
    if (expression.type === 'identifier') return { type: 'name', name: expression.name, quoted: false };
    if (expression.type === 'literal') {
      if (typeof expression.value === 'string') return { type: 'name', name: expression.value, quoted: true };
      if (opening === 'name') return { type: 'name', name: `${expression.value}`, quoted: true };
    }
    const [only, ...others] = expression.type === 'list' && !expression.rest ? expression.elements : [];
    if (!only || only.type === 'comprehension' || others.length > 0) {
      return this.fail('a label must be a name, a string, (expression) or [pattern]', expression.start);
    }
    return only.type === 'alias'
      ? { type: 'pattern', expression: only.expression, alias: only.name }
      : { type: 'pattern', expression: only, alias: undefined };
  }

  private parseAttributes(): Attribute[] {
    const attributes: Attribute[] = [];
    while (this.token === 'attribute') attributes.push(this.parseAttribute());
    return attributes;
  }

  private parseAttribute(): Attribute {
    const { spelling, start } = this;
    const open = spelling.indexOf('(');
    this.next();
    return {
      type: 'attribute',
      ...this.spanFrom(start),
      name: spelling.slice(1, open),
      body: spelling.slice(open + 1, -1),
    };
  }

  private parseEllipsis(): Ellipsis {
    const { start } = this;
    this.next();
    const expression = [',', '}', ']', 'end'].includes(this.token) ? undefined : this.parseExpression();
    return { type: 'ellipsis', ...this.spanFrom(start), expression };
  }

  private parseLet(): Let {
    const { start } = this;
    this.next();
    const name = this.parseName();
    this.expect('=');
    const expression = this.parseExpression();
    return { type: 'let', ...this.spanFrom(start), name, expression };
  }

  private atComprehension(): boolean {
    if (this.atKeyword('try')) this.refuseExperiment();
    return this.atKeyword('if') || this.atKeyword('for');
  }

  private refuseExperiment(): void {
    if (!/^[ \t]+[{\w]/.test(this.text.slice(this.end, this.end + 8))) return;
    throw unsupported(`CUE's experimental '${this.spelling}' clause`, this.spanFrom(this.start));
  }

  private parseComprehension(): Comprehension {
    const { start, depth } = this;
    const clauses: Clause[] = [];
    while (this.token !== '{') {
      this.descend();
      clauses.push(this.parseClause());
      this.accept(',');
    }
    const body = this.parseStruct();
    this.depth = depth;
    if (['else', 'fallback', 'otherwise'].some((word) => this.atKeyword(word))) this.refuseExperiment();
    return { type: 'comprehension', ...this.spanFrom(start), clauses, body };
  }

  private parseClause(): Clause {
    const { start } = this;
    if (this.atKeyword('let')) return this.parseLet();
    if (this.acceptKeyword('if')) {
      const expression = this.parseExpression();
      return { type: 'if', ...this.spanFrom(start), expression };
    }
    if (!this.acceptKeyword('for')) this.unexpected("'{'");
    const first = this.parseName();
    const second = this.accept(',') ? this.parseName() : undefined;
    if (this.spelling !== 'in') this.unexpected("'in'");
    this.next();
    const expression = this.parseExpression();
    return { type: 'for', ...this.spanFrom(start), key: second && first, name: second ?? first, expression };
  }

  protected parseStruct(): Struct {
    const { source, start } = this;
    this.next();
    const declarations = this.parseDeclarations('}');
    const last = declarations.at(-1);
    if (this.doc && last?.type === 'field') last.closingDoc = this.doc;
    this.next();
    return { type: 'struct', source, start, end: this.previousEnd, declarations };
  }

  protected parseList(): List {
    const { source, start } = this;
    this.next();
    const elements: List['elements'] = [];
    while (this.token !== ']' && this.token !== '...') {
      elements.push(this.atComprehension() ? this.parseComprehension() : this.parseElement());
      this.endDeclaration(']');
    }
    const rest = this.token === '...' ? this.parseEllipsis() : undefined;
    this.accept(',');
    this.expect(']');
    return { type: 'list', source, start, end: this.previousEnd, elements, rest };
  }

  private parseElement(): Expression {
    const first = this.parseExpression();
    if (first.type !== 'identifier' || !this.accept('=')) return first;
    const expression = this.parseExpression();
    return { type: 'alias', ...this.spanFrom(first.start), name: first.name, expression };
  }
}

import { CueError, unsupported } from '../errors.ts';
import { spend } from '../limits.ts';
import { predeclared, UNSUPPORTED_BUILTINS } from '../stdlib/predeclared.ts';
import type { Comprehension, CueFile, Declaration, Field, Span } from '../syntax/tree.ts';
import { childrenOf, type SyntaxNode } from '../syntax/walk.ts';
import type { Package } from './model.ts';
import { isPlain } from './plain.ts';
import { keyOf, type Shape, shapeOf } from './shape.ts';

/** Refuses what CUE refuses before evaluating: unknown names, unused imports and lets, and misplaced marks. */
export function checkNames(
  file: CueFile,
  imports: ReadonlyMap<string, Package>,
  packageNames: ReadonlySet<string>,
): void {
  const checker = new NameChecker(imports, packageNames);
  checker.visitStruct(file);
  const unused = file.imports.find(({ name }) => !checker.usedImports.has(name));
  if (unused) fail(`"${unused.path}" is imported and not used`, unused);
}

function fail(reason: string, at: Span): never {
  throw new CueError('syntax', reason, at);
}

class NameChecker {
  readonly usedImports = new Set<string>();
  private readonly imports: ReadonlyMap<string, Package>;
  private readonly packageNames: ReadonlySet<string>;
  private readonly scopes: (Shape | string | undefined)[] = [];
  private readonly usedAliases = new Set<Declaration>();

  constructor(imports: ReadonlyMap<string, Package>, packageNames: ReadonlySet<string>) {
    this.imports = imports;
    this.packageNames = packageNames;
  }

  visitStruct(struct: { declarations: Declaration[] }): void {
    const shape = shapeOf(struct);
    this.scopes.push(shape);
    for (const declaration of struct.declarations) {
      if (declaration.type === 'ellipsis' && declaration.expression)
        throw unsupported('...T in a struct, nor does CUE', declaration);
      if (declaration.type === 'let' && shape.aliases?.get(declaration.name) !== declaration)
        fail(`let ${declaration.name} is declared twice`, declaration);
      this.visit(declaration);
    }
    this.scopes.pop();
    for (const [name, declaration] of shape.aliases ?? []) {
      if (shape.declares(keyOf(name, false))) fail(`${name} names both a field and an alias`, declaration);
      if (!this.usedAliases.has(declaration)) fail(`alias or let ${name} is not used`, declaration);
    }
  }

  private visit(node: SyntaxNode): void {
    spend();
    if ((node.type === 'literal' || node.type === 'struct' || node.type === 'list') && isPlain(node)) return;
    if (node.type === 'field') this.visitField(node);
    else if (node.type === 'struct') this.visitStruct(node);
    else if (node.type === 'comprehension') this.visitComprehension(node);
    else if (node.type === 'alias') this.visitWith([node.name], node.expression);
    else if (node.type === 'identifier') this.visitName(node.name, node);
    else if (node.type === 'selector' && node.target.type === 'identifier')
      this.visitName(node.target.name, node, node.name);
    else if (node.type === 'unary' && node.operator === '*')
      fail('the default mark * may only stand before an alternative of a disjunction', node);
    else if (node.type === 'bottom' && node.flaw) fail(node.flaw, node);
    else if (node.type === 'attribute' && node.name === 'experiment')
      throw unsupported(`@experiment(${node.body})`, node);
    else for (const child of childrenOf(node)) this.visit(child);
  }

  private visitWith(names: (string | undefined)[], node: SyntaxNode): void {
    this.scopes.push(...names);
    this.visit(node);
    this.scopes.length -= names.length;
  }

  private visitField(field: Field): void {
    const { label, alias, value } = field;
    if (label.type !== 'name') this.visit(label.expression);
    else if (label.name === '_' && !label.quoted) fail('_ cannot be a label', field);
    if (label.type === 'pattern') this.visitWith([label.alias, alias], value);
    else this.visit(value);
  }

  private visitComprehension({ clauses, body }: Comprehension): void {
    const { length } = this.scopes;
    for (const clause of clauses) {
      this.visit(clause.expression);
      if (clause.type !== 'if') this.scopes.push(clause.name, clause.type === 'for' ? clause.key : undefined);
    }
    this.visitStruct(body);
    this.scopes.length = length;
  }

  private visitName(name: string, at: Span, member?: string): void {
    const key = keyOf(name, false);
    for (let level = this.scopes.length - 1; level >= 0; level--) {
      const scope = this.scopes[level];
      if (typeof scope === 'object') {
        const alias = scope.aliases?.get(name);
        if (alias) this.usedAliases.add(alias);
        if (alias || scope.declares(key)) return;
      } else if (scope === name) return;
    }
    const imported = this.imports.get(name);
    if (imported) {
      this.usedImports.add(name);
      if (member !== undefined) imported.member(member, at);
    } else if (!this.packageNames.has(name) && !predeclared(name)) {
      if (UNSUPPORTED_BUILTINS.includes(name)) throw unsupported(`CUE's built-in ${name}`, at);
      fail(`reference "${name}" not found`, at);
    }
  }
}

import { spend } from '../limits.ts';
import type { Node } from './node.ts';

/**
 * Where a conjunct stands among the definitions and embeddings that brought it. A field inherits the scope of its
 * struct, which is how a definition closes everything inside it.
 */
export class Scope {
  /** A `host` is a struct literal, and its `embedding` children are what it embeds. */
  readonly role: 'definition' | 'close' | 'host' | 'embedding';
  readonly parent: Scope | undefined;
  readonly owner: Node;
  readonly mayClose: boolean;

  constructor(role: Scope['role'], parent: Scope | undefined, owner: Node) {
    this.role = role;
    this.parent = parent;
    this.owner = owner;
    this.mayClose = role === 'definition' || role === 'close' || (parent?.mayClose ?? false);
  }
}

/** Adds the scopes that close `node` to `closers`. `close()` acts only on the struct that it is given. */
export function collectClosers(from: Scope | undefined, node: Node, closers: Set<Scope>): void {
  for (let scope = from; scope?.mayClose; scope = scope.parent) {
    if (scope.role === 'definition' || (scope.role === 'close' && scope.owner === node)) closers.add(scope);
  }
}

/** Whether every closer accepts a field that the literals in the `declaring` scopes provide for. */
export function allAccept(closers: Iterable<Scope>, declaring: Iterable<Scope | undefined>): boolean {
  const counts = new Map<Scope | undefined, number>();
  for (const start of declaring) {
    for (let scope = start; scope; scope = scope.parent) counts.set(scope, (counts.get(scope) ?? 0) + 1);
  }
  spend(counts.size >> 2);
  for (const closer of closers) {
    if (!counts.has(closer) && !isDeclaredBeside(closer, counts)) return false;
  }
  return true;
}

/** An embedded definition also accepts what the struct around it declares. */
function isDeclaredBeside(closer: Scope, counts: Map<Scope | undefined, number>): boolean {
  for (let scope = closer.parent; scope; scope = scope.parent) {
    if (scope.role !== 'embedding') continue;
    if ((counts.get(scope.parent) ?? 0) > (counts.get(scope) ?? 0)) return true;
  }
  return false;
}

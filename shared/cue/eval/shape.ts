import type { Comprehension, Declaration, Embedding, Field, Let, Struct } from '../syntax/tree.ts';

/** Hidden fields and definitions are kept apart from quoted labels that are spelt the same. */
const MARK = '\0';

export function keyOf(name: string, quoted = true): string {
  const first = name[0];
  return first === MARK || (!quoted && (first === '_' || first === '#')) ? MARK + name : name;
}

export function nameOf(key: string): string {
  return key[0] === MARK ? key.slice(1) : key;
}

export function isDataKey(key: string): boolean {
  return key[0] !== MARK || key[1] === MARK;
}

export function isDefinitionKey(key: string): boolean {
  return key[0] === MARK && (key[1] === '#' || (key[1] === '_' && key[2] === '#'));
}

/** A struct literal, indexed once so that finding one field does not depend on how many there are. */
export class Shape {
  readonly fields = new Map<string, Field[]>();
  readonly patterns: Field[] = [];
  /** Embeddings, comprehensions and fields with computed labels, in order. */
  readonly computed: (Embedding | Comprehension | Field)[] = [];
  /** Lets and field aliases. */
  aliases: Map<string, Let | Field> | undefined;
  isOpen = false;
  hasDataField = false;
  hasEmbedding = false;
  hasComprehension = false;

  constructor(declarations: readonly Declaration[]) {
    for (const declaration of declarations) {
      if (declaration.type === 'field') this.addField(declaration);
      else if (declaration.type === 'let') this.addAlias(declaration.name, declaration);
      else if (declaration.type === 'ellipsis') this.isOpen = true;
      else if (declaration.type !== 'attribute') {
        this.computed.push(declaration);
        if (declaration.type === 'embedding') this.hasEmbedding = true;
        else this.hasComprehension = true;
      }
    }
  }

  /** Whether an identifier can refer to a field of this literal. */
  declares(key: string): boolean {
    return this.fields.get(key)?.some(({ label }) => label.type === 'name' && !label.quoted) ?? false;
  }

  private addField(field: Field): void {
    const { label, alias } = field;
    if (label.type === 'pattern') {
      this.patterns.push(field);
      return;
    }
    if (alias !== undefined) this.addAlias(alias, field);
    if (label.type === 'dynamic') {
      this.computed.push(field);
      this.hasDataField = true;
      return;
    }
    const key = keyOf(label.name, label.quoted);
    this.hasDataField ||= isDataKey(key);
    append(this.fields, key, field);
  }

  private addAlias(name: string, declaration: Let | Field): void {
    this.aliases ??= new Map();
    this.aliases.set(name, declaration);
  }
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

const shapes = new WeakMap<Declaration[], Shape>();

export function shapeOf({ declarations }: Pick<Struct, 'declarations'>): Shape {
  let shape = shapes.get(declarations);
  if (!shape) {
    shape = new Shape(declarations);
    shapes.set(declarations, shape);
  }
  return shape;
}

/** The fields that a struct literal spells out, itself or in a comprehension or literal that it embeds. */
export function keysSpeltIn(struct: Struct): string[] {
  const { fields, computed } = shapeOf(struct);
  const inner = computed.flatMap((part) => {
    if (part.type === 'comprehension') return keysSpeltIn(part.body);
    return part.type === 'embedding' && part.expression.type === 'struct' ? keysSpeltIn(part.expression) : [];
  });
  return [...fields.keys(), ...inner];
}

import { checkKeyLength } from '../limits.ts';
import { Source } from '../source.ts';
import type { Carried, Document, Edit, Entry } from '../types.ts';
import { textOf } from '../values.ts';
import type { Node, Syntax } from './syntax.ts';
import { editTree, writeTree } from './write.ts';

export interface TreeEntry extends Entry {
  raw: string | undefined;
}

/** A node, with the way to it. */
export interface Place {
  key: string;
  path: readonly string[];
  node: Node;
  parent: Place | undefined;
  /** It, or a group around it, comes from a YAML alias. */
  borrowed: boolean;
  entry?: TreeEntry;
}

/** The identity of a key, for any text of the file. XML's `#text` is the element itself. */
export function treeIdentity(syntax: Syntax<Node>, key: string): string {
  if (syntax.untyped) return key.replace(/\.#text$/, '');
  return syntax.reprintChangesCase ? key.toLowerCase() : key;
}

export class TreeDocument implements Document<TreeEntry> {
  readonly entries: TreeEntry[] = [];
  readonly source: Source;
  readonly syntax: Syntax<Node>;
  readonly root: Place;
  readonly #byKey = new Map<string, Place>();
  readonly #byId = new Map<string, Place>();

  constructor(syntax: Syntax<Node>, text: string) {
    this.source = new Source(text);
    this.syntax = syntax;
    this.root = { key: '', path: [], node: syntax.parse(this.source), parent: undefined, borrowed: false };
    this.#visit(this.root);
  }

  get(key: string): TreeEntry | undefined {
    return this.placeOf(key)?.entry;
  }

  placeOf(key: string): Place | undefined {
    return this.#byKey.get(key) ?? this.#byId.get(treeIdentity(this.syntax, key));
  }

  edit(edits: readonly Edit[], reparse: (text: string) => this): string {
    return editTree(this, edits, reparse);
  }

  carry(changes: readonly Carried<TreeEntry>[], reparse: (text: string) => this, to: this): string {
    const sets = changes.flatMap(({ after }) => after ?? []);
    const assigned = new Set(sets.map(({ key }) => this.placeOf(key)));
    const removals: string[] = [];
    const childrenLeft = new Map<Place, number>();
    // A group goes with its last setting, unless `to` still has it as a group.
    const remove = ({ key, parent }: Place): void => {
      removals.push(key);
      if (!parent?.parent || parent.node.value) return;
      const left = (childrenLeft.get(parent) ?? parent.node.children?.size ?? 0) - 1;
      childrenLeft.set(parent, left);
      const target = to.placeOf(parent.key);
      if (left === 0 && (!target || (assigned.has(parent) && !target.node.children))) remove(parent);
    };
    for (const { before, after } of changes) {
      const place = before && !after ? this.placeOf(before.key) : undefined;
      // An empty XML element that gains children is not removed: it would take its attributes with it.
      const gainsChildren = place?.node.value === '' && place.node.children && to.placeOf(place.key);
      if (place?.entry && !gainsChildren) remove(place);
    }
    return writeTree(this, removals, sets, reparse);
  }

  #visit(place: Place): void {
    const { key, path, node } = place;
    if (node.value !== undefined) {
      const { value, raw } = node;
      const id = treeIdentity(this.syntax, key);
      place.entry = {
        key,
        value,
        text: textOf(value),
        line: this.source.lineAt(node.start),
        id,
        exactId: key,
        path,
        raw,
      };
      this.entries.push(place.entry);
    }
    for (const [name, child] of node.children ?? []) {
      const childKey = place.parent ? `${key}.${name}` : name;
      checkKeyLength(childKey);
      const borrowed = place.borrowed || child.borrowed === true;
      const childPlace = { key: childKey, path: [...path, name], node: child, parent: place, borrowed };
      this.#byKey.set(childKey, childPlace);
      this.#byId.set(treeIdentity(this.syntax, childKey), childPlace);
      this.#visit(childPlace);
    }
  }
}

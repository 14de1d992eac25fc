/** Variables in nested blocks. Looking one up takes the same time however many there are. */
export class Scope<T> {
  readonly #visible = new Map<string, T>();
  readonly #shadowed: [name: string, value: T | undefined][] = [];

  constructor(root: T) {
    this.#visible.set('$', root);
  }

  get(name: string): T | undefined {
    return this.#visible.get(name);
  }

  declare(name: string, value: T): void {
    this.#shadowed.push([name, this.#visible.get(name)]);
    this.#visible.set(name, value);
  }

  assign(name: string, value: T): void {
    this.#visible.set(name, value);
  }

  /** Gives the mark to which `leave` returns. */
  enter(): number {
    return this.#shadowed.length;
  }

  leave(mark: number): void {
    if (this.#shadowed.length === mark) return;
    for (const [name, value] of this.#shadowed.splice(mark).reverse()) {
      if (value === undefined) this.#visible.delete(name);
      else this.#visible.set(name, value);
    }
  }
}

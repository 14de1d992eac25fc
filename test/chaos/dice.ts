import { hash } from 'node:crypto';

/** Seeded choices. Each actor has its own, so that what it does follows from the seed however the others are timed. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(seed: number, actor: string) {
    this.#name = `${seed}/${actor}`;
  }

  /** From `low` up to, but without, `high`. */
  between(low: number, high: number): number {
    return low + (Number.parseInt(hash('sha256', `${this.#name}/${this.#throws++}`).slice(0, 8), 16) % (high - low));
  }

  percent(chance: number): boolean {
    return this.between(0, 100) < chance;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length)]!;
  }

  /** Every choice comes once before any comes again, so that a short run leaves none out. */
  *deal<T>(choices: readonly T[]): Generator<T, never> {
    for (;;) {
      for (const left = [...choices]; left.length > 0; ) yield left.splice(this.between(0, left.length), 1)[0]!;
    }
  }
}

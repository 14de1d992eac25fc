import { matchesRegex } from '../../data/regex.ts';
import type { Atom } from '../data.ts';
import { Decimal } from '../decimal.ts';
import type { BoundOperator } from '../syntax/tree.ts';
import {
  ANY,
  BYTES,
  compareAtoms,
  describeKinds,
  equalAtoms,
  formatAtom,
  INT,
  isAtom,
  isNumeric,
  isText,
  kindOf,
  NULL,
  NUMBER,
  STRING,
  showAtom,
  textOf,
} from './atoms.ts';
import { type Concrete, conflict } from './model.ts';
import { withPattern } from './patterns.ts';

/** A type, a bound such as `>0`, or a validator such as `strings.MinRunes(3)`. */
export class Check {
  readonly kinds: number;
  /** The operator of a bound, the name of a validator, or empty for a type. */
  readonly name: string;
  readonly operands: readonly Concrete[];
  readonly test: ((value: Concrete) => boolean) | undefined;

  constructor(kinds: number, name = '', operands: readonly Concrete[] = [], test?: Check['test']) {
    this.kinds = kinds;
    this.name = name;
    this.operands = operands;
    this.test = test;
  }
}

export class Bound extends Check {
  readonly limit: Atom;

  constructor(operator: BoundOperator, limit: Atom) {
    super(
      boundKinds(operator, limit),
      operator,
      [limit],
      (value) => !isAtom(value) || satisfies(value, operator, limit),
    );
    this.limit = limit;
  }
}

export function satisfies(value: Atom, operator: BoundOperator, limit: Atom): boolean {
  if (operator === '!=') return !equalAtoms(value, limit);
  if (operator.endsWith('~')) {
    if (isText(value) && isText(limit))
      return withPattern(textOf(limit), textOf(value), matchesRegex) === (operator === '=~');
  } else {
    const order = compareAtoms(value, limit);
    if (order !== undefined) return order === 0 ? operator.length === 2 : order < 0 === (operator[0] === '<');
  }
  throw conflict(`cannot apply ${operator} to ${showAtom(value)} and ${showAtom(limit)}`);
}

function boundKinds(operator: BoundOperator, limit: Atom): number {
  if (operator === '!=' && limit === null) return ANY & ~NULL;
  const kind = isNumeric(limit) ? NUMBER : kindOf(limit);
  const accepted = operator === '!=' ? ANY : operator.endsWith('~') ? STRING | BYTES : NUMBER | STRING | BYTES;
  if (kind & accepted) return kind;
  throw conflict(`${showAtom(limit)} cannot be the limit of a ${operator} bound`);
}

/** What is known of a value apart from its fields and elements. Each method throws the conflict that it meets. */
export class Constraints {
  kinds = ANY;
  atom: Atom | undefined;
  lower: Bound | undefined;
  upper: Bound | undefined;
  others: Check[] | undefined;

  get checks(): Check[] {
    return [this.lower, this.upper, ...(this.others ?? [])].filter((check) => check !== undefined);
  }

  restrict(kinds: number, atom?: Atom): void {
    if (!(this.kinds & kinds)) {
      const show = (value: Atom | undefined, of: number) =>
        value === undefined ? describeKinds(of) : `${showAtom(value)} (${describeKinds(of)})`;
      throw conflict(`conflicting values ${show(this.atom, this.kinds)} and ${show(atom, kinds)}`);
    }
    this.kinds &= kinds;
  }

  addAtom(atom: Atom): void {
    this.restrict(kindOf(atom), atom);
    if (this.atom === undefined) this.atom = atom;
    else if (!equalAtoms(this.atom, atom))
      throw conflict(`conflicting values ${showAtom(this.atom)} and ${showAtom(atom)}`);
  }

  addCheck(check: Check): void {
    this.restrict(check.kinds);
    if (!check.test) return;
    if (check instanceof Bound && check.name[0] === '>') this.lower = tighter(this.lower, check, 1);
    else if (check instanceof Bound && check.name[0] === '<') this.upper = tighter(this.upper, check, -1);
    else {
      this.others ??= [];
      this.others.push(check);
    }
  }

  /** Refuses bounds that leave no value, and takes the only value if they leave one. */
  closeRange(): void {
    const { lower, upper } = this;
    if (!lower || !upper || this.atom !== undefined) return;
    const order = compareAtoms(lower.limit, upper.limit) ?? 0;
    const inclusive = lower.name === '>=' && upper.name === '<=';
    if (order > 0 || (order === 0 && !inclusive) || (this.kinds === INT && holdsNoInteger(lower, upper))) {
      throw conflict(
        `no value is both ${lower.name}${formatAtom(lower.limit)} and ${upper.name}${formatAtom(upper.limit)}`,
      );
    }
    if (order === 0 && this.kinds & kindOf(lower.limit)) this.addAtom(lower.limit);
  }

  failedCheck(value: Concrete): Check | undefined {
    if (!this.lower && !this.upper && !this.others) return undefined;
    return this.checks.find((check) => !check.test?.(value));
  }

  admits(atom: Atom): boolean {
    return (
      (this.kinds & kindOf(atom)) !== 0 &&
      (this.atom === undefined || equalAtoms(this.atom, atom)) &&
      !this.failedCheck(atom)
    );
  }
}

function tighter(present: Bound | undefined, added: Bound, direction: number): Bound {
  if (!present) return added;
  const order = (compareAtoms(added.limit, present.limit) ?? 0) * direction;
  return order > 0 || (order === 0 && added.name.length === 1) ? added : present;
}

function holdsNoInteger(lower: Bound, upper: Bound): boolean {
  if (!isNumeric(lower.limit) || !isNumeric(upper.limit)) return false;
  const low = Decimal.of(lower.limit);
  const least = lower.name === '>' ? low.toInteger('floor') + 1n : low.toInteger('ceiling');
  return !upper.test?.(least);
}

import type { Atom, CueData } from '../data.ts';

/** The text of one file, with Unix line ends and no byte-order mark. */
export interface Source {
  name: string;
  text: string;
}

/** Where a node stands in its file. Nodes are never changed, so trees may share them. */
export interface Span {
  source: Source;
  start: number;
  end: number;
}

export interface CueFile extends Span {
  type: 'file';
  packageName: string | undefined;
  imports: Import[];
  declarations: Declaration[];
  /** Every comment, in order. */
  comments: Span[];
}

export interface Import extends Span {
  type: 'import';
  path: string;
  /** What the file calls the package: its alias, or else the end of its path. */
  name: string;
}

export type Declaration = Field | Embedding | Let | Comprehension | Ellipsis | Attribute;

export type Presence = 'regular' | 'required' | 'optional';

export interface Field extends Span {
  type: 'field';
  label: Label;
  presence: Presence;
  /** The `X` of `X=label: value`. */
  alias: string | undefined;
  value: Expression;
  attributes: readonly Attribute[];
  /** The comment lines right above the field. */
  doc: Span | undefined;
  /** The comment lines right above the closing brace, if this field is the last. CUE counts them as its own. */
  closingDoc?: Span;
}

export type Label =
  /** Only a name without quotes can be referred to, or make a field hidden or a definition. */
  | { type: 'name'; name: string; quoted: boolean }
  /** `(expression)`, or a string with interpolation. */
  | { type: 'dynamic'; expression: Expression }
  /** `[expression]` or `[alias=expression]`. */
  | { type: 'pattern'; expression: Expression; alias: string | undefined };

export interface Embedding extends Span {
  type: 'embedding';
  expression: Expression;
}

export interface Let extends Span {
  type: 'let';
  name: string;
  expression: Expression;
}

export interface Ellipsis extends Span {
  type: 'ellipsis';
  expression: Expression | undefined;
}

/** `@name(body)`. */
export interface Attribute extends Span {
  type: 'attribute';
  name: string;
  body: string;
}

export interface Comprehension extends Span {
  type: 'comprehension';
  clauses: Clause[];
  body: Struct;
}

export type Clause =
  | (Span & { type: 'for'; key: string | undefined; name: string; expression: Expression })
  | (Span & { type: 'if'; expression: Expression })
  | Let;

export interface Struct extends Span {
  type: 'struct';
  declarations: Declaration[];
}

export interface List extends Span {
  type: 'list';
  elements: (Expression | Comprehension)[];
  rest: Ellipsis | undefined;
}

export type BoundOperator = '<' | '<=' | '>' | '>=' | '!=' | '=~' | '!~';
/** A `*` is unary only where it is misplaced: in a disjunction it marks an alternative. */
export type UnaryOperator = BoundOperator | '+' | '-' | '!' | '*';
export type BinaryOperator = BoundOperator | '==' | '&&' | '||' | '+' | '-' | '*' | '/' | 'div' | 'mod' | 'quo' | 'rem';

export interface Disjunction extends Span {
  type: 'disjunction';
  alternatives: { expression: Expression; isDefault: boolean }[];
}

export type Expression =
  | Struct
  | List
  | Disjunction
  | (Span & { type: 'conjunction'; operands: Expression[] })
  | (Span & { type: 'literal'; value: Atom })
  /** `_|_`, or a string with a `flaw` in its layout, which CUE refuses only when the file is compiled. */
  | (Span & { type: 'bottom'; flaw?: string })
  | (Span & { type: 'identifier'; name: string })
  /** `texts` has one more entry than `expressions`. In bytes, each character stands for one byte. */
  | (Span & { type: 'interpolation'; isBytes: boolean; texts: string[]; expressions: Expression[] })
  | (Span & { type: 'selector'; target: Expression; name: string; quoted: boolean })
  | (Span & { type: 'index'; target: Expression; index: Expression })
  | (Span & { type: 'slice'; target: Expression; low: Expression | undefined; high: Expression | undefined })
  | (Span & { type: 'call'; target: Expression; arguments: Expression[] })
  | (Span & { type: 'unary'; operator: UnaryOperator; operand: Expression })
  | (Span & { type: 'binary'; operator: BinaryOperator; left: Expression; right: Expression })
  /** The value of `label: name=expression`. */
  | (Span & { type: 'alias'; name: string; expression: Expression })
  /** JavaScript data standing in the tree. The parser never makes one. */
  | (Span & { type: 'data'; value: CueData });

export type ExpressionOf<Type extends Expression['type']> = Extract<Expression, { type: Type }>;

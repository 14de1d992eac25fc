import type { Value } from './values.ts';

/** `at` is always an offset into the template's text. */
export type Expression =
  | Constant
  | Pipeline
  | { kind: 'dot' | 'nil'; at: number }
  | { kind: 'variable' | 'function'; at: number; name: string }
  | Field;

export interface Field {
  kind: 'field';
  at: number;
  receiver: Expression;
  names: string[];
}

/** An untyped constant, as in Go: `3.0` can be passed as an int and `3` as a float64. */
export interface Constant {
  kind: 'constant';
  at: number;
  /** What it is where no type is asked for. Undefined for an integer too large for an int. */
  value: Value | undefined;
  integer?: bigint;
  float?: number;
}

export interface Command {
  head: Expression;
  operands: Expression[];
}

export interface Pipeline {
  kind: 'pipeline';
  at: number;
  variables: string[];
  /** `=` rather than `:=` */
  assigns: boolean;
  commands: Command[];
}

export interface Branch {
  pipeline: Pipeline;
  body: Node[];
}

export type Node =
  | Pipeline
  | { kind: 'text'; at: number; text: string }
  | Control
  | { kind: 'template'; at: number; name: string; pipeline: Pipeline | undefined }
  | { kind: 'break' | 'continue'; at: number };

export interface Control {
  kind: 'if' | 'with' | 'range';
  at: number;
  /** More than one for `else if` and `else with`. */
  branches: [Branch, ...Branch[]];
  otherwise: Node[];
}

export interface Template {
  body: Node[];
  definitions: ReadonlyMap<string, Node[]>;
  /** Each function named, with the place where it first is. */
  functions: ReadonlyMap<string, number>;
  tokenCount: number;
}

/** A mistake at an offset in a template, whose name only the caller knows. */
export class TemplateSyntaxError extends Error {
  readonly at: number;

  constructor(at: number, message: string) {
    super(message);
    this.at = at;
  }
}

import type { Json } from '../data/json.ts';
import type { CompileOptions, CueField, CuePattern, CueValue, Kind, Strictness } from './api.ts';
import type { CueData, ExactData } from './data.ts';
import type { CueError, Path } from './errors.ts';
import { kindNames, STRING, STRUCT } from './eval/atoms.ts';
import { Scope } from './eval/closedness.ts';
import { Check } from './eval/constraints.ts';
import { describe } from './eval/describe.ts';
import { chosen } from './eval/disjunction.ts';
import { expand } from './eval/expand.ts';
import { toExact, toJson } from './eval/export.ts';
import { matches, patternConjunct, patternLabels } from './eval/fields.ts';
import { attempt, conjunctOf, Problem, unified, Vertex } from './eval/model.ts';
import { checkNames } from './eval/names.ts';
import { isData, type Node } from './eval/node.ts';
import { errorFor, pathOf } from './eval/report.ts';
import { isDefinitionKey, keyOf, nameOf } from './eval/shape.ts';
import { conflictsFromData, firstProblem } from './eval/validate.ts';
import { metered } from './limits.ts';
import { importPackage } from './stdlib/packages.ts';
import { dataNode, structNode } from './syntax/build.ts';
import type { CueFile, Span } from './syntax/tree.ts';

/** Makes one instance of the files. Names and imports are checked now; values are worked out when asked for. */
export function compileCue(files: readonly CueFile[], options: CompileOptions = {}): CueValue {
  const packageNames = new Set<string>();
  for (const declaration of files.flatMap(({ declarations }) => declarations)) {
    if (declaration.type === 'field' && declaration.label.type === 'name' && !declaration.label.quoted)
      packageNames.add(declaration.label.name);
  }
  return metered(() => {
    const conjuncts = files.map((file) => {
      const imports = new Map(file.imports.map((imported) => [imported.name, importPackage(imported, options)]));
      checkNames(file, imports, packageNames);
      return conjunctOf(structNode(file.declarations, file), { type: 'file', up: undefined, imports, packageNames });
    });
    const root = new Vertex(conjuncts);
    root.isAnchored = true;
    return new LazyValue(root);
  });
}

/** The text of each distinct comment. */
export function commentsOf(spans: (Span | undefined)[]): string[] {
  const comments = spans.flatMap((span) => (span ? [span.source.text.slice(span.start, span.end)] : []));
  return [
    ...new Set(
      comments.map((comment) =>
        comment
          .replace(/^[ \t]*\/\/ ?/gm, '')
          .replace(/(?<![ \t])[ \t]+$/gm, '')
          .replace(/\n{3,}/g, '\n\n')
          .trim(),
      ),
    ),
  ];
}

export class LazyValue implements CueValue {
  readonly vertex: Vertex;

  constructor(vertex: Vertex) {
    this.vertex = vertex;
  }

  get path(): Path {
    return pathOf(this.vertex);
  }

  lookup(...path: (string | number)[]): CueValue | undefined {
    const [step, ...rest] = path;
    if (step === undefined) return this;
    const found = this.run(() => {
      const node = this.soundNode();
      const child = typeof step === 'number' ? node?.items?.[step] : node?.arc(keyOf(step));
      // A comprehension that is blocked might have declared it, or added to it.
      if (node?.problem && (!child || node.fields?.isConditional(keyOf(`${step}`)))) throw node.problem;
      return child;
    });
    return found?.presence === 'regular' ? new LazyValue(found).lookup(...rest) : undefined;
  }

  definition(name: string): CueValue | undefined {
    return this.child((node) => node.arc(keyOf(/^_?#/.test(name) ? name : `#${name}`, false)));
  }

  constraintFor(name: string): CueValue | undefined {
    return this.child((node) => node.arc(keyOf(name)) ?? node.fields?.patternArc(keyOf(name)));
  }

  allows(name: string): boolean {
    const key = keyOf(name);
    const allowedBy = ({ fields, kinds }: Node) => {
      if (!fields) return (kinds & STRUCT) !== 0;
      return this.vertex.definition ? fields.providesFor(key) : fields.allows(key);
    };
    return this.run(() => this.branches().some(allowedBy));
  }

  fields(): CueField[] {
    return this.run(() => this.node()?.arcs(true) ?? []).map((arc) => ({
      name: nameOf(`${arc.key}`),
      role: isData(arc) ? 'data' : isDefinitionKey(`${arc.key}`) ? 'definition' : 'hidden',
      presence: arc.presence,
      value: new LazyValue(arc),
    }));
  }

  patterns(): CuePattern[] {
    return this.run(() =>
      (this.node()?.fields?.instances ?? []).flatMap((instance) =>
        instance.shape.patterns.map((field, at) => {
          const vertex = new Vertex([], this.vertex, '*');
          vertex.conjuncts.push(patternConjunct(instance, field, unified(new Check(STRING)), vertex));
          vertex.declarations = [field];
          const label = describe(expand(patternLabels(instance)[at] ?? unified()));
          return {
            label,
            matches: (name) => this.run(() => matches(instance, at, keyOf(name))),
            value: new LazyValue(vertex),
          };
        }),
      ),
    );
  }

  items(): CueValue[] {
    return this.run(() => this.node()?.items ?? []).map((item) => new LazyValue(item));
  }

  itemConstraint(): CueValue | undefined {
    const rest = this.run(() => this.branches().find((node) => node.rest)?.rest);
    return rest && new LazyValue(new Vertex(rest, this.vertex, '*'));
  }

  alternatives(): CueValue[] {
    return this.run(() => expand(this.vertex).branches()).map((node) => new LazyValue(node.vertex));
  }

  kinds(): Kind[] {
    return kindNames(this.run(() => this.branches().reduce((kinds, node) => kinds | node.kinds, 0)));
  }

  attributes(): { name: string; body: string }[] {
    return this.vertex.declarations.flatMap(({ attributes }) => attributes.map(({ name, body }) => ({ name, body })));
  }

  doc(): string {
    return commentsOf(this.vertex.declarations.map(({ doc }) => doc)).join('\n\n');
  }

  defaultValue(): Json | undefined {
    return this.run(() => {
      const value = expand(this.vertex).defaults?.length ? attempt(() => toJson(this.vertex)) : undefined;
      return value instanceof Problem ? undefined : value;
    });
  }

  describe(): string {
    return this.run(() => describe(expand(this.vertex)));
  }

  unify(data: CueData): CueValue {
    return new LazyValue(this.run(() => this.withData(data)));
  }

  conflictsWith(data: CueData): CueError[] {
    return this.run(() =>
      [...new Set(conflictsFromData(this.withData(data)))].map((problem) => errorFor(problem, this.vertex)),
    );
  }

  validate(strictness: Strictness = 'conflicts'): void {
    this.run(() => {
      const problem = firstProblem(this.vertex, strictness);
      if (problem) throw problem;
    });
  }

  toJson(): Json {
    return this.run(() => toJson(this.vertex));
  }

  toExact(): ExactData {
    return this.run(() => toExact(this.vertex));
  }

  /** Runs evaluator code under the limits, and turns its problems into errors. */
  run<T>(work: () => T): T {
    return metered(() => {
      const result = attempt(work);
      if (result instanceof Problem) throw errorFor(result, this.vertex);
      return result;
    });
  }

  private withData(data: CueData): Vertex {
    const { vertex } = this;
    const closing = vertex.definition && new Scope('definition', undefined, expand(vertex));
    const conjuncts = vertex.conjuncts.map((conjunct) => ({ ...conjunct, scope: closing ?? conjunct.scope }));
    const result = vertex.sibling([...conjuncts, conjunctOf(dataNode(data))]);
    result.declarations = vertex.declarations;
    result.picks = vertex.picks;
    return result;
  }

  private node(): Node | undefined {
    return chosen(expand(this.vertex));
  }

  private soundNode(): Node | undefined {
    const { problem } = expand(this.vertex);
    if (problem?.code === 'conflict') throw problem;
    return this.node();
  }

  private branches(): Node[] {
    return expand(this.vertex)
      .branches()
      .filter(({ problem }) => problem?.code !== 'conflict');
  }

  private child(find: (node: Node) => Vertex | undefined): CueValue | undefined {
    const found = this.run(() => {
      const node = this.node();
      return node && find(node);
    });
    return found && new LazyValue(found);
  }
}

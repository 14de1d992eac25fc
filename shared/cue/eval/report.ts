import { CueError, type Path } from '../errors.ts';
import { describe } from './describe.ts';
import { expand } from './expand.ts';
import { evaluate } from './expression.ts';
import { attempt, type Conjunct, type Problem, Vertex } from './model.ts';
import { isData } from './node.ts';
import { nameOf } from './shape.ts';
import { firstConflict } from './validate.ts';

const NAMES_SHOWN = 20;
const REFERENCES_FOLLOWED = 20;

export function pathOf({ parent, key }: Vertex): Path {
  if (!parent || key === undefined) return [];
  return [...pathOf(parent), typeof key === 'string' ? nameOf(key) : key];
}

/** The error that callers see. `fallback` is the field that they asked about. */
export function errorFor(met: Problem, fallback: Vertex): CueError {
  const problem = originOf(met, new Set());
  const vertex = problem.vertex ?? fallback;
  const path = pathOf(vertex);
  if (problem.code !== 'conflict') return new CueError('incomplete', problem.reason, problem.at, path);
  const rules = vertex.conjuncts.filter((conjunct) => isRule(vertex, conjunct));
  const at = [problem.at, ...[...rules, ...vertex.conjuncts].map(({ expression }) => expression)].find(
    (span) => span?.source.text,
  );
  const allowed =
    problem.reason === 'field not allowed'
      ? allowedFields(vertex)
      : rules.length > 0
        ? describe(expand(vertex.sibling(rules)))
        : undefined;
  return new CueError(
    'conflict',
    problem.reason,
    at ?? problem.at,
    path,
    allowed === '_|_' || allowed === '_' ? undefined : allowed,
  );
}

/** A reference repeats the conflicts of its target, which is where the user must look. */
function originOf(problem: Problem, seen: Set<Vertex>): Problem {
  const { vertex } = problem;
  if (!vertex || problem.code !== 'conflict' || seen.size > REFERENCES_FOLLOWED) return problem;
  for (const { expression, environment, lineage } of vertex.conjuncts) {
    const isReference = expression.type === 'identifier' || expression.type === 'selector';
    const target = isReference ? attempt(() => evaluate(expression, environment)) : lineage?.target;
    if (!(target instanceof Vertex) || !target.isAnchored || seen.has(target)) continue;
    seen.add(target);
    const earlier = firstConflict(expand(target));
    if (earlier?.reason === problem.reason) return originOf(earlier, seen);
  }
  return problem;
}

/** Whether a conjunct says what the field may hold, rather than giving it a value. */
function isRule(vertex: Vertex, conjunct: Conjunct): boolean {
  const alone = expand(vertex.sibling([conjunct]));
  return !alone.problem && (!alone.isConcrete || (alone.alternatives?.length ?? 0) > 1 || alone.rest !== undefined);
}

function allowedFields({ parent }: Vertex): string | undefined {
  const node = parent && expand(parent);
  if (!node?.fields) return undefined;
  const { fields } = node;
  const keys = fields.keys();
  if (keys.length > NAMES_SHOWN) return undefined;
  const names = node.arcs().filter((arc) => isData(arc) && fields.allows(`${arc.key}`));
  return names.length > 0 ? `the fields ${names.map(({ key }) => nameOf(`${key}`)).join(', ')}` : undefined;
}

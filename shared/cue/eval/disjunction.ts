import { formatPath } from '../errors.ts';
import { spend } from '../limits.ts';
import { showAtom } from './atoms.ts';
import { Builder, type OpenDisjunction } from './builder.ts';
import { fingerprint } from './describe.ts';
import { expand, forgetSince, trailMark } from './expand.ts';
import { Problem } from './model.ts';
import { Node } from './node.ts';
import { pathOf } from './report.ts';
import { firstConflict, presentChildren } from './validate.ts';

/** A node with alternatives picked for some disjunctions. `isDefault` is undefined while no mark bears on it. */
interface Branch {
  node: Node;
  open: OpenDisjunction[];
  isDefault: boolean | undefined;
}

const REASONS_SHOWN = 4;

/** Finds the branches of a node that survive, and which of them are defaults. */
export function resolveDisjunctions(node: Node, open: OpenDisjunction[]): void {
  const failures: Problem[] = [];
  const root: Branch = { node, open, isDefault: undefined };
  const branches = decide(node, root, new Set(), failures);
  node.problem = undefined;
  if (branches.length === 0) {
    node.fail(noAlternative(node, failures), open[0]?.disjunction);
    return;
  }
  node.alternatives = branches.map((branch) => branch.node);
  node.defaults = branches.filter(({ isDefault }) => isDefault).map((branch) => branch.node);
}

/** The branch that stands for a disjunction: its only default, or its only branch. */
export function chosen(node: Node): Node | undefined {
  if (!node.alternatives) return node;
  if (node.choice === undefined) {
    const [first, ...others] = node.defaults?.length ? node.defaults : node.alternatives;
    const wanted = first && others.length > 0 && fingerprint(first);
    node.choice = first && others.every((other) => fingerprint(other) === wanted) ? first : null;
  }
  return node.choice ?? undefined;
}

/** Decides, one after another, every open disjunction of `start` that is not left to a caller. */
function decide(base: Node, start: Branch, leftToCaller: ReadonlySet<string>, failures: Problem[]): Branch[] {
  const own = start.open.filter(({ key }) => !leftToCaller.has(key));
  let branches = [{ ...start, isDefault: undefined } as Branch];
  for (const next of own) branches = merged(cross(base, branches, next, failures));
  return branches;
}

function cross(base: Node, branches: Branch[], { key, disjunction }: OpenDisjunction, failures: Problem[]): Branch[] {
  const results: { branch: Branch; before: boolean | undefined; isMarked: boolean }[] = [];
  for (const parent of branches) {
    const alreadyOpen = new Set(parent.open.map((open) => open.key));
    if (!alreadyOpen.has(key)) {
      results.push({ branch: { ...parent, isDefault: undefined }, before: parent.isDefault, isMarked: false });
      continue;
    }
    for (const [pick, { isDefault: isMarked }] of disjunction.alternatives.entries()) {
      const tried = tryBranch(base, new Map(parent.node.vertex.picks).set(key, pick));
      if (tried instanceof Problem) failures.push(tried);
      else
        for (const branch of decide(base, tried, alreadyOpen, failures))
          results.push({ branch, before: parent.isDefault, isMarked });
    }
  }
  // A disjunction that has lost all of its defaults counts as one that never had any.
  const hasMark = results.some(({ isMarked }) => isMarked);
  const hasInnerDefault =
    !disjunction.alternatives.some(({ isDefault }) => isDefault) && results.some(({ branch }) => branch.isDefault);
  const hadDefault = results.some(({ before }) => before);
  return results.map(({ branch, before, isMarked }) => {
    const here = hasMark
      ? isMarked && branch.isDefault !== false
      : hasInnerDefault
        ? branch.isDefault === true
        : undefined;
    return { ...branch, isDefault: hadDefault ? before === true && here !== false : here };
  });
}

function tryBranch(base: Node, picks: ReadonlyMap<string, number>): Branch | Problem {
  spend(1 + (picks.size >> 2));
  const vertex = base.vertex.sibling(base.vertex.conjuncts);
  const node = new Node(vertex);
  const mark = trailMark();
  vertex.picks = picks;
  vertex.node = node;
  base.trial = node;
  const open = new Builder(node).build();
  const problem = open.length === 0 ? faultOf(node) : undefined;
  base.trial = undefined;
  if (base.wasReadEarly || node.wasReadEarly || open.length > 0) forgetSince(mark);
  return problem ?? { node, open, isDefault: undefined };
}

/** CUE also drops a branch if the expression in one of its own fields cannot be worked out. */
function faultOf(node: Node): Problem | undefined {
  const problem = node.problem ?? firstConflict(node);
  if (problem || !(node.fields || node.items)) return problem;
  return presentChildren(node)
    .map((child) => expand(child).problem)
    .find((inner) => inner?.code === 'incomplete');
}

/** Drops branches that repeat an earlier one. Structs and lists are compared only when one has to be chosen. */
function merged(branches: Branch[]): Branch[] {
  if (branches.length < 2) return branches;
  const distinct = new Map<unknown, Branch>();
  for (const branch of branches) {
    const { node, open } = branch;
    const identity =
      node.fields || node.items || node.problem ? branch : `${fingerprint(node)} ${open.map(({ key }) => key)}`;
    const earlier = distinct.get(identity);
    if (earlier) earlier.isDefault ||= branch.isDefault;
    else distinct.set(identity, branch);
  }
  return [...distinct.values()];
}

function noAlternative(node: Node, failures: Problem[]): Problem {
  const undecided = failures.find(({ code }) => code !== 'conflict');
  if (undecided) return undecided;
  if (node.atom !== undefined) return new Problem('conflict', `${showAtom(node.atom)} is not allowed`);
  const inside = failures.filter(({ vertex }) => vertex?.isInside(node.vertex));
  const reasons = new Set(
    (inside.length > 0 ? inside : failures).map(({ vertex, reason }) => {
      const path = vertex?.isInside(node.vertex) ? pathOf(vertex).slice(node.vertex.depth) : [];
      return path.length > 0 ? `${formatPath(path)}: ${reason}` : reason;
    }),
  );
  if (inside[0] && reasons.size === 1) return inside[0];
  const shown = [...reasons]
    .slice(0, REASONS_SHOWN)
    .map((reason) => (reason.length > 500 ? 'a conflict further inside' : reason));
  return new Problem(
    'conflict',
    `no alternative fits (${shown.join('; ')}${reasons.size > REASONS_SHOWN ? '; …' : ''})`,
  );
}

import { InputError } from '../../data/errors.ts';
import { compareText } from '../../data/json.ts';
import { matchesRegex } from '../../data/regex.ts';
import { Waiting } from '../../pipeline/outcome.ts';
import type { Cluster } from '../apps-kinds.ts';
import type { Member, Subject } from './scope.ts';
import type { VarSelector } from './var-schema.ts';

function matchesDefinition(pattern: string, name: string): boolean {
  return name.startsWith(pattern) || (/[\\.+*?()|[\]{}^$]/.test(pattern) && matchesRegex(pattern, name));
}

/** The Components of the subject's Cluster, by short name. */
export function members({ id, siblings }: Subject): Member[] {
  return siblings
    .map((component) => ({ id: { ...id, component: component.metadata.name.slice(id.cluster.length + 1) }, component }))
    .sort((left, right) => compareText(left.id.component, right.id.component));
}

/** How many Components of each ComponentDefinition the Cluster asks for. */
export function declaredCounts({ spec }: Cluster): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (name: string | undefined, count: number) => name && counts.set(name, (counts.get(name) ?? 0) + count);
  for (const { componentDef } of spec.componentSpecs ?? []) add(componentDef, 1);
  for (const { template, shards = 0 } of spec.shardings ?? []) add(template.componentDef, shards);
  return counts;
}

/** The components that a var is about. There are none only if it is optional. */
export function referents(subject: Subject, selector: VarSelector): Member[] {
  const { compDef: pattern, multipleClusterObjectOption: several } = selector;
  if (!pattern || (!several && matchesDefinition(pattern, subject.component.spec.compDef))) return [subject];
  const found = members(subject).filter(({ component }) => matchesDefinition(pattern, component.spec.compDef));
  const cluster = `Cluster ${subject.id.namespace}/${subject.id.cluster}`;
  if (several?.requireAllComponentObjects) {
    const declared = [...declaredCounts(subject.cluster)].reduce(
      (sum, [name, count]) => sum + (matchesDefinition(pattern, name) ? count : 0),
      0,
    );
    if (declared !== found.length) {
      throw new Waiting(`${cluster} declares ${declared} Components of ${pattern}, and has ${found.length}`);
    }
  }
  if (found.length === 0 && !selector.optional) throw new Waiting(`${cluster} has no Component of ${pattern}`);
  if (found.length > 1 && !several) {
    const names = found.map(({ id }) => id.component).join(', ');
    throw new InputError(`compDef ${pattern} matches ${names}; narrow it, or set multipleClusterObjectOption`);
  }
  return found;
}

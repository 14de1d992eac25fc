import type { ComponentPlan } from '../../functions/parameters/component/plan.ts';
import { shardingNameOf } from '../../functions/parameters/config/render-triggers.ts';
import { classify, holdsKey, type Place } from '../../functions/parameters/requests/classify.ts';
import { InputError } from '../../shared/data/errors.ts';
import { own } from '../../shared/data/json.ts';
import type { KubeReader } from '../../shared/kube/memory-client.ts';
import { CommandFailure } from '../output.ts';
import type { Target } from '../scope.ts';
import { Preview } from './preview.ts';

/** The name by which a request reaches a component together with its sibling shards. */
export function requestName({ subject }: ComponentPlan): string {
  return shardingNameOf(subject.component) ?? subject.id.component;
}

/** The file that takes a key, or why none does. */
export function placeOf(plan: ComponentPlan, key: string): Place | string {
  try {
    return classify(plan, key);
  } catch (error) {
    if (error instanceof InputError) return `${requestName(plan)}: ${error.message}`;
    throw error;
  }
}

export function overrideTest({ config, rules }: Place): (key: string) => boolean {
  const stored = own((config.draft?.applied ?? config.item).configFileParams, rules.spec.name)?.parameters;
  const identities = new Set(Object.keys(stored ?? {}).map(rules.identity));
  return (key) => identities.has(rules.identity(key));
}

/** The one component or sharding that takes all of the keys. It never guesses between two. */
export async function findComponent(
  source: Preview | KubeReader,
  target: Target,
  values: ReadonlyMap<string, string | undefined>,
): Promise<string> {
  const { components = [], unplanned = [] } =
    (await (source instanceof Preview ? source : Preview.of(source)).plan(target)) ?? {};
  const choose = (names: Iterable<string>) => [...new Set(names)].map((name) => `${target.name}/${name}`).join(' or ');
  const stuck = unplanned.find(({ problem }) => problem);
  if (stuck) {
    const names = [...components.map(requestName), ...unplanned.map(({ id }) => id.component)];
    throw new InputError(
      `cannot tell what ${stuck.id.component} takes (${stuck.problem?.reason}); name one: ${choose(names)}`,
    );
  }
  const keys = [...values.keys()];
  const judged = components.map((plan) => ({ name: requestName(plan), places: keys.map((key) => placeOf(plan, key)) }));
  const taking = (takes: (place: Place, key: string) => boolean) =>
    judged.filter(({ places }) =>
      places.every((place, at) => typeof place !== 'string' && takes(place, keys[at] ?? '')),
    );
  const likeliest = [
    taking((place, key) => values.get(key) === undefined && overrideTest(place)(key)),
    // A file with no schema takes any key, a misspelt one too.
    taking((place, key) => place.rules.hasSchema || holdsKey(place, key)),
    new Set(judged.map(({ name }) => name)).size === 1 ? judged : [],
  ].find((found) => found.length > 0);
  const [first, second] = new Set(likeliest?.map(({ name }) => name));
  if (first && !second) return first;
  const open = likeliest ?? taking(() => true);
  if (open.length > 0) throw new InputError(`name the component: ${choose(open.map(({ name }) => name))}`);
  const reasons = new Set(judged.flatMap(({ places }) => places.filter((place) => typeof place === 'string')));
  throw new CommandFailure(
    reasons.size > 0
      ? `no one component takes ${keys.join(' and ')}: ${[...reasons].join('; ')}`
      : `Cluster ${target.name} has no Component with managed config`,
  );
}

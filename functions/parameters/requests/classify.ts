import { distance } from 'fastest-levenshtein';
import { parseConfig } from '../../../shared/config-files/index.ts';
import { InputError, UnsupportedError } from '../../../shared/data/errors.ts';
import { own } from '../../../shared/data/json.ts';
import type { FileRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import type { ComponentPlan } from '../component/plan.ts';
import type { ConfigPlan } from '../config/draft.ts';

export interface Place {
  config: ConfigPlan;
  rules: FileRules;
}

/** The files that have a format, in the renderer's order. */
export function placesOf({ engine, configs }: ComponentPlan): Place[] {
  return engine.files.flatMap(({ name, templateName }) => {
    const config = configs.find((candidate) => candidate.name === templateName);
    const rules = config?.rules.get(name);
    return config && rules ? [{ config, rules }] : [];
  });
}

export function holdsKey({ config, rules }: Place, key: string): boolean {
  const text = own(config.draft?.data, rules.spec.name);
  return text !== undefined && parseConfig(rules.spec, text).get(key.replace(/^@/, '')) !== undefined;
}

/**
 * The file that a key belongs to. Of several whose schemas know it, an exact match beats a wildcard, then a file that
 * sets it beats one that does not, then the renderer's order decides.
 */
export function classify(plan: ComponentPlan, key: string): Place {
  const places = placesOf(plan);
  const [first] = places;
  if (!first)
    throw new InputError(`${key}: the ParamConfigRenderer gives no file a format, so there are no keys to set`);
  if (!places.some(({ rules }) => rules.hasSchema)) return first;

  let gap: UnsupportedError | undefined;
  const matches = places.flatMap((place) => {
    try {
      const found = place.rules.schema()?.find(place.rules.spec, key);
      return found ? [{ place, exact: found.exact }] : [];
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      gap = error;
      return [];
    }
  });
  const best = (matches.some(({ exact }) => exact) ? matches.filter(({ exact }) => exact) : matches).map(
    ({ place }) => place,
  );
  const chosen = best.length > 1 ? (best.find((place) => holdsKey(place, key)) ?? best[0]) : best[0];
  if (chosen) return chosen;
  if (gap) throw new InputError(`${key}: Sluice cannot check it: ${gap.message}`);
  throw new InputError(
    `${key}: no such parameter in ${places
      .filter(({ rules }) => rules.hasSchema)
      .map(({ rules }) => rules.spec.name)
      .join(' or ')}${suggestion(places, key)}`,
  );
}

const LONGEST_COMPARED_KEY = 200;

function suggestion(places: readonly Place[], key: string): string {
  const typed = key.toLowerCase().slice(0, LONGEST_COMPARED_KEY);
  const known = places.flatMap(({ rules }) => rules.schema()?.parameters() ?? []).map((info) => info.key);
  const scored = known.map((candidate) => {
    const lower = candidate.toLowerCase();
    // Leaving out the front of a dotted path is as likely a slip as a typo.
    return { candidate, cost: lower.endsWith(`.${typed}`) ? 1 : distance(typed, lower) };
  });
  const [closest] = scored.sort((left, right) => left.cost - right.cost);
  return closest && closest.cost <= Math.max(2, typed.length / 4) ? `; did you mean ${closest.candidate}?` : '';
}

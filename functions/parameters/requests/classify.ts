import { parseConfig } from '../../../shared/config-files/index.ts';
import { InputError, UnsupportedError } from '../../../shared/data/errors.ts';
import { own } from '../../../shared/data/json.ts';
import type { FileRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import type { ComponentPlan } from '../component/plan.ts';
import type { ConfigPlan } from '../config/draft.ts';
import { unknownKey } from '../config/known-keys.ts';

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
  const described = places.map(({ rules }) => rules).filter((rules) => rules.hasSchema);
  if (described.length === 0) return first;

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
  const exact = matches.filter((match) => match.exact);
  const best = (exact.length > 0 ? exact : matches).map(({ place }) => place);
  const chosen = best.length > 1 ? (best.find((place) => holdsKey(place, key)) ?? best[0]) : best[0];
  if (chosen) return chosen;
  if (gap) throw new InputError(`${key}: Sluice cannot check it: ${gap.message}`);
  throw unknownKey(described, key);
}

import type { ComponentPlan } from '../../functions/parameters/component/plan.ts';
import { type Place, placesOf } from '../../functions/parameters/requests/classify.ts';
import { parseConfig } from '../../shared/config-files/index.ts';
import { UnsupportedError } from '../../shared/data/errors.ts';
import { type Json, own } from '../../shared/data/json.ts';
import { shortened } from '../../shared/kube/conditions.ts';
import { connect } from '../../shared/kube/connect.ts';
import type { FileRules } from '../../shared/kubeblocks/config/file-rules.ts';
import type { ParameterSchema } from '../../shared/parameter-schema/index.ts';
import type { ReportOptions } from '../options.ts';
import { CommandFailure, formatTable, print, printJson, tell } from '../output.ts';
import { parseTarget } from '../scope.ts';
import { overrideTest, placeOf } from './find-component.ts';
import { Preview } from './preview.ts';
import { comparedDrift } from './report.ts';
import type { OutputMask } from './secrets.ts';
import { componentsOf } from './targets.ts';

interface Explanation {
  component: string;
  file: string;
  key: string;
  /** Undefined where the file does not set it. */
  value: string | undefined;
  origin: 'template' | 'request' | 'hand edit' | 'unset';
  /** Whether a sync would change it. */
  drifted: boolean;
  change: 'reload' | 'restart' | 'immutable';
  type: string | undefined;
  allowed: string | undefined;
  default: Json | undefined;
  description: string | undefined;
}

const WIDEST_CELL = 48;

/** `sluice explain CLUSTER[/COMPONENT] [key]`. */
export async function explain(targetText: string, key: string | undefined, options: ReportOptions): Promise<void> {
  const { client, namespace } = await connect(options);
  const live = Preview.of(client, options.showSecrets);
  const plans = await componentsOf(live, parseTarget(targetText, options.namespace ?? namespace));
  for (const { subject, configs } of plans) {
    for (const { drift } of configs) {
      if (drift?.kind === 'compared') continue;
      const reason = drift
        ? `there is no fresh render to check its values against: ${drift.reason}`
        : 'not rendered yet';
      tell(live.secrets.apply(`${subject.id.component}: ${reason}`));
    }
  }
  const found =
    key === undefined
      ? plans.flatMap((plan) => placesOf(plan).flatMap((place) => explainFile(plan, place, live.secrets)))
      : explainKey(plans, key, live.secrets);
  if (options.output === 'json') printJson(found);
  else print(key === undefined ? table(found) : found.map(details).join('\n\n'));
}

function explainKey(plans: readonly ComponentPlan[], key: string, secrets: OutputMask): Explanation[] {
  const reasons = new Set<string>();
  const found = plans.flatMap((plan) => {
    const place = placeOf(plan, key);
    if (typeof place === 'string') reasons.add(place);
    return placesOf(plan)
      .flatMap((candidate) => explainFile(plan, candidate, secrets, key))
      .filter(
        ({ file, value }) => value !== undefined || (typeof place !== 'string' && file === place.rules.spec.name),
      );
  });
  if (found.length === 0) throw new CommandFailure([...reasons].join('; '));
  return found;
}

/** One key, or else every setting of the file and then the parameters that it leaves unset. */
function explainFile({ subject }: ComponentPlan, place: Place, secrets: OutputMask, only?: string): Explanation[] {
  const { config, rules } = place;
  const { spec } = rules;
  const drift = comparedDrift(config);
  const parsed = (text: string | undefined) => (text === undefined ? undefined : parseConfig(spec, text));
  const [file, fresh] = [config.live?.data, drift?.fresh].map((files) => parsed(own(files, spec.name)));
  const identities = (changes: readonly { file: string; key?: string }[] = []) =>
    new Set(changes.flatMap((change) => (change.file === spec.name && change.key ? rules.identity(change.key) : [])));
  const [edited, drifted, unapplied] = [drift?.handEdits, drift?.changes, drift?.unapplied].map(identities);
  const isOverridden = overrideTest(place);
  const schema = usableSchema(rules);
  const unset = () => (schema?.parameters() ?? []).map(({ key }) => key).filter((key) => !file?.get(key));
  const keys = only === undefined ? new Set([...(file?.settings ?? []).map(({ key }) => key), ...unset()]) : [only];

  return [...keys].map((key) => {
    const [setting, identity, info] = [file?.get(key), rules.identity(key), schema?.find(spec, key)?.info];
    const rendered = drift && { value: fresh?.get(key)?.text };
    const isRequested = isOverridden(key) && !unapplied?.has(identity);
    return {
      component: subject.id.component,
      file: spec.name,
      key: secrets.apply(setting?.key ?? key),
      value: setting && secrets.liveValue(key, setting.text, rendered),
      origin: edited?.has(identity) ? 'hand edit' : !setting ? 'unset' : isRequested ? 'request' : 'template',
      drifted: !!drifted?.has(identity),
      change: rules.isImmutable(key) ? 'immutable' : rules.isReloadable(key) ? 'reload' : 'restart',
      type: info?.type,
      allowed: info?.allowed,
      default: info?.default,
      description: info?.description,
    };
  });
}

function usableSchema(rules: FileRules): ParameterSchema | undefined {
  try {
    return rules.schema();
  } catch (error) {
    if (!(error instanceof UnsupportedError)) throw error;
    tell(`${rules.spec.name}: no ranges or descriptions: ${error.message}`);
    return undefined;
  }
}

const originOf = ({ origin, drifted }: Explanation) => (drifted ? `${origin} (drifted)` : origin);

function table(explanations: readonly Explanation[]): string {
  const rows = explanations.map((found) => [
    found.component,
    found.file,
    found.key,
    shortened(found.value ?? '', WIDEST_CELL),
    originOf(found),
    found.change,
    shortened(found.allowed ?? '', WIDEST_CELL),
    shortened(found.description ?? '', 2 * WIDEST_CELL),
  ]);
  return formatTable(['COMPONENT', 'FILE', 'KEY', 'VALUE', 'ORIGIN', 'CHANGE', 'ALLOWED', 'DESCRIPTION'], rows);
}

function details(found: Explanation): string {
  const fields = {
    Component: found.component,
    File: found.file,
    Value: found.value,
    Origin: originOf(found),
    Change: found.change,
    Allowed: found.allowed,
    Default: JSON.stringify(found.default),
    Description: found.description,
  };
  const rows = Object.entries(fields).flatMap(([name, text]) => (text === undefined ? [] : [[`${name}:`, text]]));
  return formatTable(['Key:', found.key], rows);
}

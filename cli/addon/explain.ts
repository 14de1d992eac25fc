import { usageIn } from '../../functions/addon/render/cue-config-template.ts';
import { parameterSchema } from '../../functions/addon/render/cue-templates.ts';
import type { CueValue } from '../../shared/cue/index.ts';
import type { Json } from '../../shared/data/json.ts';
import { formatTable, print, printJson, tell } from '../output.ts';
import { readAddon } from './read.ts';

interface AddonParameter {
  /** As `--set` spells it. */
  name: string;
  type: string;
  /** The constraint, in CUE's notation. */
  allowed: string;
  default: Json | undefined;
  required: boolean;
  description: string;
}

/** A schema may refer to itself. */
const DEEPEST_SHOWN = 8;

/** `sluice explain --addon`. */
export async function explainAddon({ addon: path, output }: { addon: string; output: 'table' | 'json' }) {
  const addon = await readAddon(path);
  const schema = parameterSchema(addon);
  const parameters = schema ? parametersIn(schema, [], true) : [];
  const { name, version } = addon.metadata;
  if (output === 'json') return printJson({ name, version, parameters });
  if (parameters.length === 0) return tell(`Addon ${name} ${version} has no parameters.`);
  const rows = parameters.map((parameter) => [
    parameter.name,
    parameter.allowed,
    JSON.stringify(parameter.default) ?? '',
    parameter.required ? 'yes' : 'no',
    parameter.description,
  ]);
  print(formatTable(['NAME', 'ALLOWED', 'DEFAULT', 'REQUIRED', 'DESCRIPTION'], rows));
}

function parametersIn(struct: CueValue, path: string[], isNeeded: boolean): AddonParameter[] {
  if (path.length >= DEEPEST_SHOWN) return [];
  return struct.fields().flatMap(({ name, role, presence, value }) => {
    if (role !== 'data') return [];
    const step = name.replace(/[.,=[\\]/g, '\\$&');
    const kinds = value.kinds();
    const type = kinds.join(' | ').replace('int | float', 'number');
    const isPresent = isNeeded && presence !== 'optional';
    const item = value.itemConstraint();
    // The fields of a choice between structs depend on the choice, so it is shown whole.
    const isChoice = value.alternatives().filter((branch) => branch.kinds().includes('struct')).length > 1;
    const inner = isChoice ? [] : parametersIn(item ?? value, [...path, item ? `${step}[]` : step], isPresent && !item);
    const fallback = value.defaultValue();
    const isOpen = !kinds.every((kind) => kind === 'struct' || kind === 'list');
    const parameter = {
      name: [...path, step].join('.'),
      type,
      allowed: inner.length > 0 ? type : value.describe(),
      default: fallback,
      required: isPresent && fallback === undefined && isOpen && !isSettled(value),
      description: usageIn(value.doc()).trim(),
    };
    return [parameter, ...inner];
  });
}

/** A field such as `image: "nginx"` has its value already. */
function isSettled(value: CueValue): boolean {
  try {
    value.validate('concrete');
    return true;
  } catch {
    return false;
  }
}

import {
  type CueData,
  CueError,
  type CueFile,
  type CueValue,
  compileCue,
  dataFile,
  fieldNode,
  fileNode,
  forgiveMissingLoops,
  metered,
  parseCue,
  structNode,
} from '../../../shared/cue/index.ts';
import { InputError } from '../../../shared/data/errors.ts';
import { type Json, sortedJson } from '../../../shared/data/json.ts';
import type { Args } from '../args.ts';
import type { Scale } from '../limits.ts';
import { type AddonPackage, isCue, type PackageFile } from '../package/layout.ts';

export interface EvaluatedTemplates {
  output?: Json;
  outputs?: Json | undefined;
  /** The `output` of each stand-alone resource file that has one. */
  components: { path: string; output: Json }[];
}

const MAIN = 'main';
/** The field that a stand-alone file is nested in, below the parameters. */
const NESTED = 'resource';

/** The template and all the resource files share one allowance of steps. */
export function evaluateTemplates(addon: AddonPackage, args: Args, scale: Scale): EvaluatedTemplates {
  return metered(() => {
    const context = contextFiles(addon, args);
    const resources = addon.resources.filter(isCue).map(parse);
    const skeleton = addon.template && isCue(addon.template) && evaluateSkeleton(addon.template, context, resources);
    const standAlone = resources.filter(({ packageName }) => packageName !== MAIN);
    if (standAlone.length > 0) withArgsChecked(compileAddonCue(context)).validate();
    return { ...skeleton, components: standAlone.flatMap((file) => scale.weigh(evaluateAlone(file, context))) };
  });
}

export function evaluateNotes(addon: AddonPackage, notes: PackageFile, args: Args, installer: Args): string {
  const text = compileAddonCue([...contextFiles(addon, args, { installer }), parse(notes)])
    .lookup('notes')
    ?.toJson();
  if (typeof text !== 'string') throw new InputError(`${notes.path}: notes: allowed: a string`);
  return text;
}

/** What the addon's `parameter` admits, before any args are given. */
export function parameterSchema(addon: AddonPackage): CueValue | undefined {
  return addon.parameter && compileAddonCue(contextFiles(addon, {})).lookup('parameter');
}

/** KubeVela's own packages act on a cluster, so what a file takes from them is left unevaluated. */
export function compileAddonCue(files: CueFile[]): CueValue {
  return compileCue(files, { opaqueImports: (path) => path.startsWith('vela/') });
}

function parse({ path, text }: PackageFile): CueFile {
  return parseCue(text, path);
}

function contextFiles({ parameter, metadata }: AddonPackage, args: Args, more: Args = {}): CueFile[] {
  // Loops see fields in order, and the order in which args were given must not show.
  const sorted = (value: unknown): CueData => JSON.parse(sortedJson(value));
  const given = dataFile('parameters', { context: sorted({ metadata, ...more }), parameter: sorted(args) });
  return parameter ? [parse(parameter), given] : [given];
}

function evaluateSkeleton(file: PackageFile, context: CueFile[], resources: CueFile[]) {
  const template = parse(file);
  const forgiving = (source: CueFile) => forgiveMissingLoops(source, 'parameter');
  const members = resources.filter(({ packageName }) => packageName === (template.packageName ?? MAIN));
  const instance = withArgsChecked(
    compileAddonCue([
      template.packageName ? forgiving(template) : template,
      ...[...context, ...members].map(forgiving),
    ]),
  );
  instance.validate('expressions');
  const output = instance.lookup('output');
  if (!output) throw new InputError(`${file.path}: output: missing; allowed: an Application`);
  return { output: output.toJson(), outputs: instance.lookup('outputs')?.toJson() };
}

/** A wrong arg is reported as itself, before some distant field that uses it fails. */
function withArgsChecked(instance: CueValue): CueValue {
  instance.lookup('parameter')?.validate();
  return instance;
}

function evaluateAlone(file: CueFile, context: CueFile[]): EvaluatedTemplates['components'] {
  // KubeVela lets a stand-alone file keep an import that it does not use.
  const imports = importsUsedIn(file, file.declarations);
  const nested = fileNode([fieldNode(NESTED, structNode(file.declarations, file), true)], imports);
  try {
    const resource = compileAddonCue([...context, nested]).lookup(NESTED);
    resource?.validate('expressions');
    const output = resource?.lookup('output');
    return output ? [{ path: file.source.name, output: output.toJson() }] : [];
  } catch (error) {
    if (error instanceof CueError) error.message = error.message.replace(new RegExp(`: ${NESTED}(\\.|: )`), ': ');
    throw error;
  }
}

export function importsUsedIn({ imports }: CueFile, syntax: object): CueFile['imports'] {
  return imports.filter(({ name }) => mentions(syntax, name));
}

function mentions(node: unknown, name: string): boolean {
  if (typeof node !== 'object' || node === null) return false;
  if ('type' in node && node.type === 'identifier') return 'name' in node && node.name === name;
  return Object.values(node).some((child) => mentions(child, name));
}

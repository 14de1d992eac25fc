import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { InputError } from '../../../shared/data/errors.ts';
import { standardized } from '../../../shared/data/go-yaml.ts';
import { decodeText } from '../../../shared/data/text.ts';
import { checkParts } from '../../../shared/data/yaml.ts';
import { ADDON_LIMITS } from '../limits.ts';
import { type AddonMetadata, parseMetadata } from './metadata.ts';

export interface PackageFile {
  /** From the package's root. */
  path: string;
  text: string;
}

export interface AddonPackage {
  /** Of the files that take part in an install, so that packing them again leaves it the same. */
  digest: string;
  metadata: AddonMetadata;
  template: PackageFile | undefined;
  parameter: PackageFile | undefined;
  notes: PackageFile | undefined;
  resources: PackageFile[];
  definitions: PackageFile[];
  views: PackageFile[];
  configTemplates: PackageFile[];
  schemas: PackageFile[];
}

export const METADATA_FILE = 'metadata.yaml';
export const ROLE_FOLDERS = ['resources', 'definitions', 'views', 'config-templates', 'schemas'];

const USED_PATH =
  /^(metadata\.yaml|template\.(cue|yaml)|(parameter|NOTES)\.cue|(resources|definitions|views)\/.+\.(cue|ya?ml)|config-templates\/.+\.cue|schemas\/.+)$/s;

/** Whether a file takes part in an install. Hidden files are what editors and macOS leave behind. */
export function isUsed(path: string): boolean {
  return USED_PATH.test(path) && !posix.basename(path).startsWith('.');
}

export function isCue({ path }: PackageFile): boolean {
  return path.endsWith('.cue');
}

/** Sorts files into their roles. Their order is kept, since it is the order of components and objects. */
export function packageOf(contents: Iterable<readonly [path: string, bytes: Uint8Array]>): AddonPackage {
  const decoded = [...contents]
    .filter(([path]) => isUsed(path))
    .map(([path, bytes]) => ({ path, text: decodeText(bytes, path).replaceAll('\r\n', '\n') }));
  checkParts(decoded, ADDON_LIMITS.parts, ' in the package, up to this file');
  const files = decoded.map(asVelaReads);
  const named = (path: string) => files.find((file) => file.path === path && file.text.trim() !== '');
  const under = (folder: string) => files.filter(({ path }) => path.startsWith(`${folder}/`));
  const metadata = named(METADATA_FILE);
  if (!metadata) throw new InputError(`${METADATA_FILE}: missing; a package needs one, with its name and version`);
  if (named('template.cue') && named('template.yaml')) {
    throw new InputError('template.cue, template.yaml: a package may have only one of the two');
  }
  return {
    digest: `sha256:${hash('sha256', files.map(({ path, text }) => `${path}\0${text.length}\0${text}`).join(''))}`,
    metadata: parseMetadata(metadata),
    template: named('template.cue') ?? named('template.yaml'),
    parameter: named('parameter.cue') ?? named('resources/parameter.cue'),
    notes: named('NOTES.cue'),
    resources: under('resources').filter(({ path }) => posix.basename(path) !== 'parameter.cue'),
    definitions: under('definitions'),
    views: under('views'),
    configTemplates: under('config-templates'),
    schemas: under('schemas'),
  };
}

/** Unlike kubectl, `vela` adds no final newline to a block scalar that the file ends in. */
function asVelaReads(file: PackageFile): PackageFile {
  return isCue(file) || file.text.endsWith('\n') ? file : { ...file, text: standardized(file.text) };
}

import { CueError, type CueValue, openApiSchema, parseCue } from '../../../shared/cue/index.ts';
import { InputError, within } from '../../../shared/data/errors.ts';
import { isRecord } from '../../../shared/data/json.ts';
import { printYaml } from '../../../shared/data/yaml.ts';
import type { KubeObject } from '../../../shared/kube/objects.ts';
import { type Fields, throughGoType } from '../go-types.ts';
import type { PackageFile } from '../package/layout.ts';
import { compileAddonCue } from './cue-templates.ts';
import { configMap } from './objects.ts';

/** KubeVela stores the template with this appended, white space and all. */
const CONTEXT = '\n\n\tcontext: {\n\t\tname: string\n\t\tnamespace: string\n\t}\n';

const HEADER: Fields = { 'name!': 'string', 'alias!': 'string', 'scope!': 'string', 'sensitive!': 'bool' };
type Header = { name: string; alias: string; scope: string; sensitive: boolean };

export function renderConfigTemplate({ path, text }: PackageFile): KubeObject {
  const template = `${text}${CONTEXT}`;
  const value = compileAddonCue([parseCue(template, path)]);
  const given = value.lookup('metadata')?.toJson();
  const { name, alias, scope, sensitive } = within(path, () => throughGoType(HEADER, given, 'metadata')) as Header;
  const parameter = value.lookup('template', 'parameter');
  if (!name || !parameter)
    throw new InputError(`${path}: a config template needs metadata.name and template.parameter`);
  return configMap(
    {
      name: `config-template-${name}`,
      labels: { 'config.oam.dev/catalog': 'velacore-config', 'config.oam.dev/scope': scope },
      annotations: {
        'config.oam.dev/alias': alias,
        // KubeVela leaves this empty too, whatever the metadata says.
        'config.oam.dev/description': '',
        'config.oam.dev/sensitive': String(sensitive),
      },
    },
    {
      template,
      schema: printYaml(titled(openApiSchema(parameter, 'vela')), { sortKeys: true }),
      'expanded-writer': printYaml({ nacos: nacosWriter(value.lookup('template', 'nacos')) }, { sortKeys: true }),
    },
  );
}

/** The part of a doc comment that describes the field: after `+usage=` and before `+short`. */
export function usageIn(comment: string): string {
  const usage = comment.split('+usage=')[1] ?? comment;
  return usage.includes('+short') ? usage.slice(0, usage.indexOf('+short')).trim() : usage;
}

function titled(schema: unknown, title?: string): unknown {
  if (!isRecord(schema)) return schema;
  const { type, properties, items, description } = schema;
  const named = Object.entries(type === 'object' && isRecord(properties) ? properties : {});
  return {
    ...schema,
    ...(title && { title }),
    description: (typeof description === 'string' && usageIn(description)) || undefined,
    items: titled(items),
    properties: named.length > 0 ? Object.fromEntries(named.map(([key, item]) => [key, titled(item, key)])) : undefined,
  };
}

/** What is known of the writer before any parameter is given. */
function nacosWriter(nacos: CueValue | undefined) {
  if (!nacos) return null;
  const known = (...path: string[]) => {
    try {
      return nacos.lookup(...path)?.toJson() ?? '';
    } catch (error) {
      if (error instanceof CueError) return '';
      throw error;
    }
  };
  const metadata = (key: string) => known('metadata', key);
  return {
    endpoint: { name: known('endpoint', 'name'), namespace: known('endpoint', 'namespace') },
    format: known('format'),
    metadata: {
      ...Object.fromEntries(['dataId', 'group', 'namespaceId'].map((key) => [key, metadata(key)])),
      ...Object.fromEntries(['appName', 'tenant', 'tag'].map((key) => [key, metadata(key) || undefined])),
    },
  };
}

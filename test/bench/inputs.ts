import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { create } from 'tar';
import { readExample } from '../../infra/local/examples.ts';
import { scratchFolder } from '../../infra/local/sluice-process.ts';
import { printYaml } from '../../shared/data/yaml.ts';

const SCRATCH = scratchFolder();
let written = 0;

export const range = (length: number) => Array.from({ length }, (_, index) => index);
const lines = (length: number, line: (index: number) => string) => range(length).map(line).join('\n');

type Settings = [key: string, value: number][];
const each = (settings: Settings, line: (key: string, value: number) => string) =>
  `${settings.map(([key, value]) => line(key, value)).join('\n')}\n`;

export const FORMATS = {
  ini: (settings: Settings) => `[server]\n${each(settings, (key, value) => `${key} = ${value}`)}`,
  properties: (settings: Settings) => each(settings, (key, value) => `${key} = ${value}`),
  dotenv: (settings: Settings) => each(settings, (key, value) => `${key}=${value}`),
  redis: (settings: Settings) => each(settings, (key, value) => `${key} ${value}`),
  yaml: (settings: Settings) => each(settings, (key, value) => `${key}: ${value}`),
  json: (settings: Settings) => JSON.stringify(Object.fromEntries(settings), null, 2),
  toml: (settings: Settings) => each(settings, (key, value) => `${key} = ${value}`),
  hcl: (settings: Settings) => each(settings, (key, value) => `${key} = ${value}`),
  xml: (settings: Settings) => `<server>\n${each(settings, (key, value) => `<${key}>${value}</${key}>`)}</server>\n`,
};

export interface EngineShape {
  format?: keyof typeof FORMATS;
  /** How many settings the file has, fields the schema, and computed lines the template. */
  settings?: number;
  fields?: number;
  actions?: number;
}

/** The examples with `tidedb` and `orders` renamed. */
function renamed(objects: unknown[], engine: string, cluster = 'orders'): any[] {
  return JSON.parse(JSON.stringify(objects).replaceAll('tidedb', engine).replaceAll('orders', cluster));
}

const [ENGINE, CLUSTER, WORKLOAD] = ['database/engine.yaml', 'database/cluster.yaml', 'workload/instance-set.yaml'].map(
  (path) => readExample(path),
);

export const clusterOf = (name: string, engine = 'tidedb') => renamed(CLUSTER!, engine, name);
export const instanceSetOf = (name: string, engine = 'tidedb') => renamed(WORKLOAD!, engine, name)[0];

/** The example engine with a generated file and schema. Its `max_connections` can be reloaded. */
export function generatedEngine(name: string, { format = 'ini', settings = 1, fields = 1, actions = 0 }: EngineShape) {
  const objects = renamed(ENGINE!, name);
  const [template, , , definition, renderer] = objects;
  const values: Settings = [['max_connections', 100], ...range(settings).map((at): Settings[0] => [`key_${at}`, at])];
  const computed = (at: number) =>
    `{{ if gt $memory ${at} }}sum_{{ ${at} }} = {{ div $memory ${at + 1} | max 64 | printf "%d" }}{{ end }}`;
  const memory = '{{ $memory := getContainerMemory (index .podSpec.containers 0) -}}\n';
  template.data['tide.ini'] = memory + FORMATS[format](values) + lines(actions, computed);
  const field = (at: number) => `// Setting ${at}.\nkey_${at}?: int & >=0 & <=${at + 1000} | *${at}`;
  const cue = `#Server: ${format === 'xml' ? 'server: ' : ''}{\nmax_connections?: int & >=10\n${lines(fields, field)}\n...\n}\n`;
  definition.spec.parametersSchema.cue = cue + (format === 'ini' ? 'server: #Server' : '#Server');
  if (format !== 'ini') renderer.spec.configs[0].fileFormatConfig = { format };
  return objects;
}

function writeFolder(files: Record<string, string>): string {
  const folder = join(SCRATCH, String(written++));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export function manifestFile(objects: unknown[]): string {
  return join(writeFolder({ 'all.yaml': objects.map((object) => printYaml(object)).join('---\n') }), 'all.yaml');
}

function deployment(name: string, replicas: unknown) {
  const env = range(4).map((at) => ({ name: `SETTING_${at}`, value: `${name}-${at}` }));
  const template = { spec: { containers: [{ name, image: 'example.test/web:1', env }] } };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec: { replicas, template } };
}

function cueResource(at: number): string {
  const object = JSON.stringify(deployment(`web-${at}`, '@'), null, '\t').replace('"@"', 'parameter.replicas');
  return `package main\n\nweb${at}: {\nname: "web-${at}"\ntype: "k8s-objects"\nproperties: objects: [${object}]\n}\n`;
}

function cueDefinition(name: string): string {
  const patch = 'patch: metadata: labels: team: parameter.team\nparameter: team: *"none" | string';
  return `"${name}": {\ntype: "trait"\ndescription: "Names a team."\n}\ntemplate: {\n${patch}\n}\n`;
}

/** The folder of an addon with this many Deployments, each in a file, and a trait for every ten. */
export function generatedAddon(name: string, size: number, language: 'cue' | 'yaml' = 'cue'): string {
  const files: Record<string, string> = { 'metadata.yaml': `name: ${name}\nversion: 1.0.0\n` };
  for (const at of range(size)) {
    files[`resources/web-${at}.${language}`] =
      language === 'cue' ? cueResource(at) : printYaml(deployment(`web-${at}`, 1));
    if (at % 10 === 0) files[`definitions/team-${at}.cue`] = cueDefinition(`${name}-team-${at}`);
  }
  if (language === 'cue') {
    files['parameter.cue'] = 'parameter: {\n// +usage=How many pods to run\nreplicas: *1 | int\n}\n';
    files['template.cue'] = `package main\n\noutput: spec: components: [${range(size).map((at) => `web${at}`)}]\n`;
  }
  return writeFolder(files);
}

/** A generated addon's package in a ConfigMap, and the VelaAddon that installs it. */
export async function addonManifests(name: string, size: number): Promise<any[]> {
  const folder = generatedAddon(name, size);
  const archive = await create({ cwd: folder, prefix: name, gzip: true }, ['.']).concat();
  const metadata = { name: `${name}-package`, namespace: 'vela-system' };
  const spec = { source: { configMap: { ...metadata, key: 'addon.tgz' } } };
  return [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, binaryData: { 'addon.tgz': archive.toString('base64') } },
    { apiVersion: 'sluice.dev/v1alpha1', kind: 'VelaAddon', metadata: { name }, spec },
  ];
}

import { printYaml } from '../../shared/data/yaml.ts';
import { readExample } from '../support/workloads.ts';

export const yamlOf = (...objects: any[]) => objects.map((object) => printYaml(object)).join('---\n');

/** The example engine under another name, so that a test may edit it. */
export function engineNamed(name: string): any[] {
  const text = JSON.stringify(readExample('database/engine.yaml'));
  return JSON.parse(
    text.replace(
      /("(?:name|template|componentDef|scriptConfigMapRef)":"|\[")tidedb(?=-|"[,\]}])/g,
      (found, lead, at) => (text.startsWith('"name":"tidedb","image"', at) ? found : lead + name),
    ),
  );
}

/** The example Cluster and its Component, on that engine. */
export function databaseOn(engine: string, namespace: string): [cluster: any, component: any] {
  const [cluster, component] = readExample('database/cluster.yaml', namespace) as any[];
  cluster.spec.componentSpecs[0].componentDef = engine;
  component.spec.compDef = engine;
  return [cluster, component];
}

export function secret(namespace: string, value: string): any {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login', namespace }, stringData: { value } };
}

/** An engine whose file holds the Secret `login`, under a key that gives nothing away, beside `max_connections`. */
export function engineWithSecret(name: string): any[] {
  const objects = engineNamed(name);
  const [template, , definition] = objects;
  definition.spec.runtime.containers[0].env = [
    { name: 'LOGIN', valueFrom: { secretKeyRef: { name: 'login', key: 'value' } } },
  ];
  const login = '{{ getEnvByName (getContainerByName .podSpec.containers "tidedb") "LOGIN" }}';
  template.data['tide.ini'] = template.data['tide.ini'].replace('log_level', `upstream = ${login}\nlog_level`);
  return objects;
}

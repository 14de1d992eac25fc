import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NEEDS } from '../../cli/operate/needs.ts';
import { OutputMask } from '../../cli/parameters/secrets.ts';
import { maskedDiff } from '../../cli/parameters/text-diff.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { CONFIG_MAP, NAMESPACE } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';

test("doctor asks for exactly what the chart's roles grant", () => {
  const grants = (part: string, scope: string, group: string, resources: string[], verbs: string[]) =>
    resources.flatMap((resource) => verbs.map((verb) => [part, scope, group, resource, verb].join(' ')));
  const flattened = (parts: any, rulesOf: (part: string, scope: string, rules: any) => string[]) =>
    new Set(
      Object.entries<any>(parts).flatMap(([part, scopes]) =>
        Object.entries(scopes).flatMap(([scope, rules]) => rulesOf(part, scope, rules)),
      ),
    );
  const chart = flattened(parseYaml(readFileSync('infra/chart/roles.yaml', 'utf8'), 'roles'), (part, scope, rules) =>
    rules.flatMap((rule: any) =>
      rule.apiGroups.flatMap((group: string) => grants(part, scope, group, rule.resources, rule.verbs)),
    ),
  );
  const asked = flattened(NEEDS, (part, scope, rules) =>
    Object.entries<string>(rules).flatMap(([subjects, verbs]) => {
      const [group, resources] = subjects.split(':');
      return grants(part, scope, group!, resources!.split(' '), verbs.split(' '));
    }),
  );
  expect(asked).toEqual(chart);
});

test('in memory, removing by uid spares a successor, and a cluster-scoped object loses its namespace', async () => {
  const client = new MemoryClient();
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'shop', name: 'a' } };
  const first = await client.create(CONFIG_MAP, object);
  await client.remove(CONFIG_MAP, first.metadata);
  const second = await client.create(CONFIG_MAP, object);
  await client.remove(CONFIG_MAP, first.metadata);
  expect(await client.get(CONFIG_MAP, object.metadata)).toEqual(second);

  client.seed({ ...object, kind: 'Namespace' });
  await client.patch(NAMESPACE, { name: 'a' }, { metadata: { labels: { seen: 'yes' } } });
  const listed = await client.list(NAMESPACE, { labels: { seen: 'yes' } });
  expect(listed.map(({ metadata }) => [metadata.namespace, metadata.name])).toEqual([[undefined, 'a']]);
});

test.each([
  ['a rotated value', 'a = old-one\nb = 1\n', 'a = new-one\nb = 1\n', ['-a = ***', '+a = ***', ' b = 1']],
  ['a value whose key left the template', 'a = old-one\nb = 1\n', 'b = 1\n', ['-***', ' b = 1']],
  ['a bare line that left the template', 'old-one\nb = 1\n', 'b = 1\n', ['-***', ' b = 1']],
  ['a line of a block', 'old-one two\nb = 1\n', 'new-one\nb = 1\n', ['-***', '+***', ' b = 1']],
  [
    'a password that became a literal',
    'password = old-one\n',
    'password = none\n',
    ['-password = ***', '+password = none'],
  ],
  ['nothing else', 'a = new-one\nb = 1\n', 'a = new-one\nb = 2\n', [' a = ***', '-b = 1', '+b = 2']],
])('a diff hides %s', (_, before, after, lines) => {
  const secrets = new OutputMask();
  secrets.add('new-one');
  expect(maskedDiff({ name: 'f', before, after, fresh: after }, secrets).split('\n').slice(3)).toEqual(lines);
});

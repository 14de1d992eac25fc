/** Literal samples of what a release leaves in a cluster or a queue. Add to them; never change one. */
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { holdersOf } from '../../functions/parameters/component/drift-slots.ts';
import { readBaseline, sourcesIn } from '../../functions/parameters/config/baseline.ts';
import { readLedger } from '../../functions/parameters/requests/ledger.ts';
import { digestOf } from '../../shared/data/digest.ts';
import { RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { keysToUnset } from '../../shared/kubeblocks/controls.ts';
import { recordedInputs } from '../../shared/kubeblocks/recorded-inputs.ts';
import { obituaryOf } from '../../shared/queue/dead-letter.ts';
import { messageSchema } from '../../shared/queue/message.ts';

const annotated = (annotations: object): any => ({ metadata: { name: 'sample', annotations } });

test('sluice.dev/baseline', () => {
  const sample = annotated({
    'sluice.dev/baseline':
      '{"version":1,"of":"49NMxK0l_r7Q0JG9L7tZw-","volumes":{"data":"10Gi"},"shards":{"names":["a-r-x"],"replicas":2},' +
      '"sync":"noon","salt":"pepper","templates":"H4sIAAAAAAAAAzXLsQrCQBAA0V8JU59C2gUra1srm41ZZQm3ObxDlHD/Lgq2w5uNSashG1r8bI/qayA8RxKLx4xwXOPm95MWEtmaztr0O4Rmq0WvhrBMu/quzTLp1xEaPfG3uvdwhNdwGMZL0Hv/AEDPtQt6AAAA"}',
  });
  const baseline = readBaseline(sample, { name: 'main', payload: { replicas: 2 } })!;
  expect(baseline).toMatchObject({
    volumes: { data: '10Gi' },
    shards: { names: ['a-r-x'], replicas: 2 },
    sync: 'noon',
    salt: 'pepper',
  });
  expect(sourcesIn(baseline)?.base.data).toEqual({ 'a.ini': 'x = 1\n' });
  expect(readBaseline(sample, { name: 'main', payload: { replicas: 3 } })).toBeUndefined();
});

test('sluice.dev/requests', () => {
  const sample =
    '{"version":1,"requests":[{"id":"u/1","changes":{"main":{"values":{"a.ini":{"x":"2"}},"custom":{"templateRef":"mine"}}},' +
    '"reverse":{"main":{"values":{"a.ini":{"x":null}},"custom":null}},"failure":"no","replacedBy":"next"}]}';
  expect(readLedger(annotated({ 'sluice.dev/requests': sample }))).toEqual(JSON.parse(sample).requests);
});

test('sluice.dev/rollout and sluice.dev/last-rolled-out', () => {
  const sample =
    '{"version":1,"revision":"4","writer":"rollout","since":1767225600000,"fresh":true,"pending":{"a.ini/x":"0123456789"},' +
    '"adopted":{"hash":"5894b84845","covers":{}},"awaits":{"agent":"cd856cb98"},' +
    '"restart":{"policy":"restart","annotations":{"k":"v"},"covers":{"a.ini/x":"removed"}},' +
    '"refusal":{"message":"no","refs":["a.ini/x"],"partly":"pod-0"},' +
    '"rollback":{"refs":["a.ini/x"],"took":["5894b84845"],"since":1767225600000,"unsure":false,"everywhere":true},' +
    '"failure":"no","handEdits":["a.ini/y"],"rejected":{"hash":"5894b84845","message":"bad"},"notReset":"pod-1",' +
    '"undo":{"u/1":{"a.ini":"@@ -1,1 +1,1 @@\\n-x = 2\\n+x = 1\\n"}}}';
  const { state, writer, rolledOut } = RenderedConfig.of(
    annotated({
      'config.kubeblocks.io/configuration-revision': '4',
      'sluice.dev/rollout': sample,
      'sluice.dev/last-rolled-out': 'H4sIAAAAAAAAA6tWStTLzMtUslKqULBVMIzJU6oFAESilrYTAAAA',
    }),
  );
  expect([state, writer, rolledOut]).toEqual([JSON.parse(sample), 'rollout', { 'a.ini': 'x = 1\n' }]);
});

test('sluice.dev/inputs, sluice.dev/unset and sluice.dev/holders', () => {
  const sample = annotated({
    'sluice.dev/inputs': 'configmaps/shop/mine secrets/shop/login',
    'sluice.dev/unset': '{"db":["x"]}',
    'sluice.dev/holders': 'shop/orders/db',
  });
  expect(recordedInputs(sample)).toEqual(['configmaps/shop/mine', 'secrets/shop/login']);
  expect(keysToUnset(sample)).toEqual({ db: ['x'] });
  expect(holdersOf(sample)).toEqual([{ namespace: 'shop', cluster: 'orders', component: 'db' }]);
});

test('the digest that several annotations hold', () => {
  expect(digestOf({ b: [1, null], a: 'é' })).toBe('PZL2No-T88s2pOenIQmAVN');
});

test('the queue message, and a dead letter’s attribute', () => {
  const message =
    '{"version":1,"workload":"cluster/shop/orders","changedAt":1767225600000,"seen":{"secrets/shop/login":"41"}}';
  expect(messageSchema.parse(JSON.parse(message))).toEqual(JSON.parse(message));
  const obituary =
    '{"messageId":"m","group":"cluster/shop/orders","sentAt":1767225600000,"attempts":5,"reason":"down"}';
  expect(obituaryOf({ attributes: { 'sluice.dead-letter': obituary } } as any)).toEqual(JSON.parse(obituary));
});

test('the manual lists exactly the keys that the source has', () => {
  const keysIn = (text: string) => [...new Set(text.match(/(?<=['`])sluice\.dev\/(?!v1)[a-z-]+/g))].sort();
  const source = ['functions', 'shared', 'cli'].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts'))
      .map((file) => readFileSync(`${folder}/${file}`, 'utf8')),
  );
  expect(keysIn(readFileSync('docs/stored-formats.md', 'utf8'))).toEqual(keysIn(source.join('\n')));
});

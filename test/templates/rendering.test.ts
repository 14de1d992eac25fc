import { describe, expect, test } from 'vitest';
import { InputError } from '../../shared/data/errors.ts';
import { APPS_API } from '../../shared/kubeblocks/names.ts';
import { Waiting } from '../../shared/pipeline/outcome.ts';
import { component, configMap, object, secret, world } from './world.ts';

const MAIN = '(index .podSpec.containers 0)';
const running = (container: object, more = {}) => ({
  runtime: { containers: [{ name: 'tide', ...container }], ...more },
});

describe('files', () => {
  test('each renders alone', async () => {
    const { files } = world();
    expect(await files({ a: '{{ define "x" }}1{{ end }}text', empty: '' })).toEqual({ a: 'text', empty: '' });
    await expect(files({ a: '{{ define "x" }}1{{ end }}', b: '{{ template "x" }}' })).rejects.toThrow(InputError);
    expect(await files({ a: '{{ $_ := set .component "name" "x" }}', b: '{{ .component.name }}' })).toEqual({
      a: '',
      b: 'db',
    });
  });

  test('a mistake names the ConfigMap, file and line', async () => {
    await expect(world().render('ok\n{{ .nothing }}')).rejects.toThrow(
      /^ConfigMap kb-system\/template: my.cnf:2\b.*nothing/,
    );
  });

  test.each(['env "HOME"', 'expandenv "$HOME"', 'getHostByName "localhost"'])('%s is withheld', async (call) => {
    await expect(world().render(`{{ ${call} }}`)).rejects.toThrow(InputError);
  });

  test('random text and the clock repeat for a component, and differ between components and files', async () => {
    const text = '{{ randAlphaNum 16 }} {{ unixEpoch now }}';
    const render = (uid: string) =>
      world({ metadata: { uid, creationTimestamp: '2026-01-01T00:00:00Z' } }).files({ a: text, b: text });
    const [first, again, other] = await Promise.all([render('one'), render('one'), render('two')]);
    expect(again).toEqual(first);
    expect(first.a).toMatch(/^\w{16} 1767225600$/);
    expect(new Set([first.a, first.b, other.a]).size).toBe(3);
  });
});

describe('values', () => {
  test('numbers are floats, quantities are canonical strings, and a var wins a clash', async () => {
    const { render } = world({
      definition: { vars: [{ name: 'clusterDomain', value: 'mine' }] },
      spec: { resources: { limits: { cpu: 2, memory: '0.5Gi' } } },
      clusterSpec: { componentSpecs: [{ name: 'db' }] },
    });
    expect(
      await render(
        '{{ typeOf .component.replicas }} {{ toJson .component.resources }} {{ .clusterDomain }} {{ (first .cluster.spec.componentSpecs).resources }}',
      ),
    ).toBe('float64 {"limits":{"cpu":"2","memory":"512Mi"}} mine map[]');
  });

  test('the component has its identity, defaults and nulls, and no empty field', async () => {
    const found = await world({
      definition: {
        podUpdatePolicy: 'ReCreate',
        roles: [],
        services: [{ name: 'sql', disableAutoProvision: true, spec: {} }],
      },
      spec: { services: [{ name: 'sql', podService: true, spec: { type: 'NodePort' } }] },
      clusterSpec: { shardings: [{ name: 's', shards: 3, template: { componentDef: 'tide-1' } }] },
      objects: [component('proxy', { compDef: 'proxy-1' })],
    }).value('.component');
    expect(found).toMatchObject({
      name: 'db',
      fullCompName: 'orders-db',
      clusterUID: 'uid-0123456789',
      tlsConfig: null,
      FileTemplates: null,
      podUpdatePolicy: 'ReCreate',
      PodUpgradePolicy: 'PreferInPlace',
      comp2CompDefs: { db: 'tide-1', proxy: 'proxy-1' },
      compDef2CompCnt: { 'tide-1': 3 },
      componentServices: [{ podService: true, disableAutoProvision: false, spec: { type: 'NodePort' } }],
    });
    expect(Object.keys(found)).not.toEqual(expect.arrayContaining(['roles']));
  });

  test('the pod has what the Component, its sidecars and its actions add', async () => {
    const mounts = ['data', 'config', 'mine'].map((name) => ({ name, mountPath: `/${name}` }));
    const { value, renderer } = world({
      definition: {
        ...running({ volumeMounts: mounts, ports: [{ containerPort: 3501 }] }, { tolerations: [{ key: 'old' }] }),
        configs: [{ name: 'config', volumeName: 'config' }],
        lifecycleActions: { roleProbe: { exec: { container: 'tide' } } },
      },
      spec: {
        resources: { limits: { cpu: '1' } },
        env: [{ name: 'USER', value: 'set' }],
        volumes: [{ name: 'mine', hostPath: {} }],
        schedulingPolicy: { nodeName: 'big' },
        sidecars: [{ sidecarDef: 'logs' }],
      },
      objects: [
        object(APPS_API, 'SidecarDefinition', 'logs', {
          metadata: { namespace: undefined },
          spec: { containers: [{ name: 'logs' }] },
        }),
      ],
    });
    const { containers, initContainers, ...rest } = await value('.podSpec');
    expect(rest).toEqual({
      nodeName: 'big',
      volumes: [
        { name: 'mine', hostPath: {} },
        { name: 'data', emptyDir: {} },
      ],
    });
    expect(
      [...containers, ...initContainers].map(({ name, env, resources }) => [name, env.at(-1).name, resources]),
    ).toEqual([
      ['tide', 'USER', { limits: { cpu: '1' } }],
      ['logs', 'USER', {}],
      ['kbagent', 'USER', {}],
      ['kbagent-worker', 'USER', {}],
    ]);
    expect(containers[2]).toMatchObject({ volumeMounts: mounts, args: ['--port', '3502', '--streaming-port', '3503'] });
    expect([...renderer.inputs]).toEqual(['sidecardefinitions.apps.kubeblocks.io//logs']);
  });
});

describe('functions', () => {
  const setting = {
    definition: running({
      ports: [{ name: 'sql', containerPort: 5000 }],
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
    }),
    spec: {
      resources: { limits: { cpu: '1500m', memory: '2Gi' }, requests: { memory: '1G' } },
      volumeClaimTemplates: [{ name: 'data', spec: { resources: { requests: { storage: '1.5Gi' } } } }],
    },
  };

  test.each([
    ['(getContainerByName .podSpec.containers "tide").name', 'tide'],
    ['getContainerByName .podSpec.containers "none"', '<no value>'],
    ['getContainerByName .podSpec.containers "none" | getContainerCPU', '0'],
    [`(getPortByName ${MAIN} "sql").containerPort`, '5000'],
    [`getVolumePathByName ${MAIN} "data"`, '/data'],
    [`getVolumePathByName ${MAIN} "none"`, ''],
    ['getPVCByName .podSpec.volumes "data"', 'map[emptyDir:map[]]'],
    [`getContainerCPU ${MAIN} | printf "%T %[1]v"`, 'int64 2'],
    [`getContainerMemory ${MAIN}`, '2147483648'],
    [`getContainerRequestMemory ${MAIN}`, '1000000000'],
    ['getComponentPVCSizeByName .component "data"', '1610612736'],
    ['getComponentPVCSizeByName .component "none"', '-1'],
    ['getPVCSize (first .component.volumeClaimTemplates)', '1610612736'],
    [`getArgByName ${MAIN} "port"`, ''],
    ['regexStringSubmatch "(\\\\d+)([KM])" "a 12M"', '[12M 12 M]'],
    ['regexStringSubmatch "x" "y" | toJson', 'null'],
    ['fromYaml "a: {b: on, c: 1000000}"', 'map[a:map[b:true c:1000000]]'],
    ['eq (first (fromYamlArray "[3]")) 3', 'true'],
    ['(getPortByName (fromYaml "ports: [{name: a, containerPort: 1}]") "a").containerPort', '1'],
  ])('%s is %j', async (call, expected) => {
    expect(await world(setting).render(`{{ ${call} }}`)).toBe(expected);
  });

  test.each([
    ['failed "needs %d GiB" 4', 'needs 4 GiB'],
    ['fromYaml "[1]"', 'not a YAML map'],
    ['fromYamlArray "a: ["', 'invalid YAML'],
    ['getContainerCPU "tide"', 'not a container'],
  ])('%s fails', async (call, message) => {
    await expect(world(setting).render(`{{ ${call} }}`)).rejects.toThrow(message);
  });

  test.each([
    [undefined, '', ''],
    [{ memory: '8Gi' }, '128M', '128M'],
    [{ cpu: 4, memory: '1000Mi' }, '128M', '128M'],
    [{ cpu: 4, memory: '1Gi' }, '256M', '512M'],
    [{ cpu: '500m', memory: '8Gi' }, '256M', '512M'],
    [{ cpu: 2, memory: '2Gi' }, '384M', '1024M'],
    [{ cpu: 8, memory: '32Gi' }, '21504M', '24576M'],
    [{ cpu: 64, memory: '2Gi' }, '128M', '1024M'],
  ])('the buffer for %j is %s, or %s if shared', async (limits, alone, shared) => {
    const text = `{{ callBufferSizeByResource ${MAIN} }} {{ callBufferSizeByResource ${MAIN} true }}`;
    expect(await world({ spec: { resources: { limits } } }).render(text)).toBe(`${alone} ${shared}`);
  });
});

describe('getEnvByName', () => {
  const objects = [
    configMap('orders-db-env', { A: 'first', B: '$(A)!', RAW: '$(A)' }),
    secret('orders-conn-credential', { A: 'second', password: 'pa$$word' }),
  ];
  const lookUp = (container: object, name: string, spec = {}) =>
    world({ definition: running(container), spec, objects }).render(`{{ getEnvByName ${MAIN} "${name}" }}`);
  const from = (valueFrom: object) => ({ env: [{ name: 'X', valueFrom }] });
  const envFrom = [
    { configMapRef: { name: '$(COMP_ENV_CM_NAME)' } },
    { secretRef: { name: '$(CONN_CREDENTIAL_SECRET_NAME)' } },
  ];

  test.each([
    [
      'built-in names',
      {
        env: [
          {
            name: 'X',
            value: '$(KB_CLUSTER_NAME) $(KB_COMP_NAME) $(KB_CLUSTER_COMP_NAME) $(KB_CLUSTER_UID_POSTFIX_8) [$(NONE)]',
          },
        ],
      },
      'X',
      'orders db orders-db 23456789 []',
    ],
    ['escapes', { env: [{ name: 'X', value: '$$(A) $$' }], envFrom }, 'X', '$(A) $'],
    ['a key, unexpanded', from({ configMapKeyRef: { name: 'orders-db-env', key: 'RAW' } }), 'X', '$(A)'],
    ['an absent key', from({ secretKeyRef: { name: 'orders-conn-credential', key: 'constructor' } }), 'X', ''],
    ['an optional object', from({ secretKeyRef: { name: 'none', key: 'k', optional: true } }), 'X', ''],
    [
      'a resource',
      {
        ...from({ resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi', containerName: 'tide' } }),
        resources: { limits: { memory: '1G' } },
      },
      'X',
      '954',
    ],
    ['the last source, expanded', { envFrom }, 'B', 'second!'],
    ['a password with dollars', { envFrom }, 'password', 'pa$$word'],
    [
      'a prefix',
      {
        envFrom: [
          { prefix: 'P_', configMapRef: { name: 'orders-db-env' } },
          { configMapRef: { name: 'none', optional: true } },
        ],
      },
      'P_A',
      'first',
    ],
  ])('handles %s', async (_, container, name, expected) => {
    expect(await lookUp(container, name)).toBe(expected);
  });

  test("the user's override wins, and can build on what it overrides", async () => {
    expect(await lookUp({ env: [{ name: 'X', value: '-a' }] }, 'X', { env: [{ name: 'X', value: '$(X) -b' }] })).toBe(
      '-a -b',
    );
  });

  test.each([
    [from({ fieldRef: { fieldPath: 'metadata.name' } }), 'differs from pod to pod'],
    [from({ resourceFieldRef: { resource: 'limits.cpu', containerName: 'none' } }), 'not a container'],
    [from({ secretKeyRef: { name: '../../bank/secrets/key', key: 'k' } }), 'a name must be'],
    [
      {
        env: [
          { name: 'X', value: '$(Y)' },
          { name: 'Y', value: '$(X)' },
        ],
      },
      'limit of 10',
    ],
    [{ env: [...'XABCDEFG'].map((name, at) => ({ name, value: `.$(${'ABCDEFGH'[at]})`.repeat(50) })) }, 'limit'],
  ])('refuses case %#', async (container, message) => {
    await expect(lookUp(container, 'X')).rejects.toThrow(message);
  });

  test('reads only what is asked for, once, and waits for what is missing', async () => {
    const env = ['orders-conn-credential', 'unused', 'late'].map((name, at) => ({
      name: `V${at}`,
      valueFrom: { secretKeyRef: { name, key: 'A' } },
    }));
    const { files, render, requests, renderer } = world({ definition: running({ env }), objects });
    const text = `{{ getEnvByName ${MAIN} "V0" }}`;
    expect(await files({ a: text, b: text })).toEqual({ a: 'second', b: 'second' });
    await expect(render(`{{ getEnvByName ${MAIN} "V2" }}`)).rejects.toEqual(
      new Waiting('Secret shop/late does not exist'),
    );
    expect(requests).toEqual(['Secret shop/orders-conn-credential', 'Secret shop/late']);
    expect([...renderer.inputs]).toEqual(['secrets/shop/orders-conn-credential', 'secrets/shop/late']);
  });

  test('a template cannot read objects without end', async () => {
    const text =
      '{{ range until 1000 }}{{ getEnvByName (fromYaml (printf "envFrom: [{secretRef: {name: s%d, optional: true}}]" .)) "X" }}{{ end }}';
    await expect(world().render(text)).rejects.toThrow('limit of 64');
  });
});

describe('libraries', () => {
  const library = (namespace: string, name: string, data: object) =>
    configMap(name, data, { namespace, annotations: { 'config.kubeblocks.io/go-template-library': 'true' } });
  const objects = [
    library('kb-system', 'math.v1', {
      twice: '{{ mul .arg0 2 }}',
      quad: '{{ call "twice" (call "twice" .arg0) }}',
      pod: '{{ getContainerCPU nil }}',
      loop: '{{ call "loop" }}',
    }),
    library('shop', 'rival', { twice: '' }),
    library('bank', 'private', { rate: '4' }),
    configMap('plain', { a: '' }),
  ];
  const MATH = '{{ import "kb-system.math.v1" }}';

  test('a library calls its own keys, and importing it again does nothing', async () => {
    const text = `${MATH}${MATH}{{ call "quad" 3 }}`;
    expect(await world({ objects }).files({ a: text, b: text }, 'tenant')).toEqual({ a: '12', b: '12' });
  });

  test.each([
    [`${MATH}{{ import "shop.rival" }}`, 'twice is already imported'],
    [`${MATH}{{ call "pod" }}`, 'getContainerCPU'],
    [`${MATH}{{ call "loop" }}`, 'limit'],
    ['{{ call "twice" 1 }}', 'no imported library has twice'],
    ['{{ import "shop.plain" }}', 'lacks the annotation'],
    ['{{ import "shop.late" }}', 'ConfigMap shop/late does not exist'],
    ['{{ import "nodot" }}', 'namespace.name'],
  ])('%s fails', async (text, message) => {
    await expect(world({ objects }).render(text)).rejects.toThrow(message);
  });

  test("a tenant cannot name another tenant's library, even through the operator's template", async () => {
    const text = '{{ import "bank.private" }}{{ call "rate" }}';
    const { render, requests } = world({ objects, spec: { serviceVersion: 'bank' } });
    await expect(render(text, 'tenant')).rejects.toThrow('SLUICE_SHARED_NAMESPACES');
    await expect(render('{{ import (print .component.serviceVersion ".private") }}')).rejects.toThrow(
      'SLUICE_SHARED_NAMESPACES',
    );
    expect(requests).toEqual([]);
    expect(await render(text)).toBe('4');
    expect(await world({ objects, environment: { SLUICE_SHARED_NAMESPACES: 'bank' } }).render(text, 'tenant')).toBe(
      '4',
    );
  });
});

import { describe, expect, test } from 'vitest';
import { InputError } from '../../shared/data/errors.ts';
import { inputTriggers } from '../../shared/kubeblocks/component/input-triggers.ts';
import { namesakeNeeds } from '../../shared/kubeblocks/component/namesakes.ts';
import { APPS_API } from '../../shared/kubeblocks/names.ts';
import { Waiting } from '../../shared/pipeline/outcome.ts';
import {
  component,
  componentDefinition,
  configMap,
  labelsOf,
  object,
  type Setting,
  secret,
  service,
  world,
} from './world.ts';

const R = 'Required';
const VARS = 'index .component "templateVars" | default dict';

function withVars(vars: object[], setting: Setting = {}) {
  return world({
    ...setting,
    definition: { services: [{ name: 'sql', serviceName: 'front' }], ...setting.definition, vars },
  });
}
const resolved = (vars: object[], setting?: Setting) => withVars(vars, setting).value(VARS);
const sourced = async (valueFrom: object, setting?: Setting) => (await resolved([{ name: 'X', valueFrom }], setting)).X;

const pod = (name: string, role: string) =>
  object('v1', 'Pod', name, {
    spec: { containers: [] },
    metadata: { labels: { ...labelsOf('db'), 'kubeblocks.io/role': role } },
  });
const podService = (ordinal: number, nodePort: number, namespace = 'shop') =>
  service(
    `orders-db-front-${ordinal}`,
    { type: 'NodePort', ports: [{ port: 1, nodePort }] },
    { metadata: { namespace, labels: labelsOf('db') } },
  );

describe('passes', () => {
  test('sources, then expressions in order, then references', async () => {
    const vars = [
      { name: 'TEXT', value: '$(LATE) $$(LATE) $(NONE) $(PASSWORD) $(CHAIN)' },
      { name: 'a-b', value: 'old' },
      { name: 'a-b', value: '2' },
      { name: 'CHAIN', value: '$(LATE)' },
      { name: 'LATE', expression: '{{ mul .a_b 2 }}' },
      {
        name: 'MADE',
        expression: '{{ .LATE }}!',
        valueFrom: { configMapKeyRef: { name: 'none', key: 'k', optional: true } },
      },
      { name: 'PASSWORD', expression: '{{ .nothing }}', valueFrom: { secretKeyRef: { name: 'keys', key: 'k' } } },
    ];
    expect(await resolved(vars, { objects: [secret('keys', { k: 'hush' })] })).toEqual({
      TEXT: '4 $(LATE) $(NONE) $(PASSWORD) $(LATE)',
      'a-b': '2',
      CHAIN: '4',
      LATE: '4',
      MADE: '4!',
    });
  });

  test('a bad expression names its var', async () => {
    await expect(resolved([{ name: 'X', expression: '{{ .Y }}' }])).rejects.toThrow(
      /^ComponentDefinition tide-1: var X: /,
    );
  });

  test('everything that is missing is named and recorded, and read once', async () => {
    const { render, renderer, requests } = withVars([
      { name: 'A', valueFrom: { serviceVarRef: { name: 'headless', host: R } } },
      { name: 'B', valueFrom: { credentialVarRef: { name: 'db_admin', username: R } } },
      { name: 'C', valueFrom: { credentialVarRef: { name: 'db_admin', password: R } } },
      { name: 'D', valueFrom: { componentVarRef: { compDef: 'proxy', replicas: R } } },
    ]);
    await expect(render('')).rejects.toEqual(
      new Waiting(
        'Service shop/orders-db-headless does not exist; Secret shop/orders-db-account-db-admin does not exist; Cluster shop/orders has no Component of proxy',
      ),
    );
    expect([...renderer.inputs].sort()).toEqual([
      'secrets/shop/orders-db-account-db-admin',
      'services/shop/orders-db-headless',
    ]);
    expect(requests).toHaveLength(2);
  });
});

describe('sources', () => {
  const setting = {
    spec: {
      serviceVersion: '1.2.3',
      tlsConfig: {},
      resources: { requests: { cpu: '100m' }, limits: { cpu: '2500m', memory: '1Ki' } },
      volumeClaimTemplates: [{ name: 'data', spec: { resources: { requests: { storage: '1M' } } } }],
    },
    environment: { SLUICE_CLUSTER_DOMAIN: 'test' },
    objects: [
      { ...configMap('settings', {}), binaryData: { k: btoa('binary') } },
      service('orders-db', {
        type: 'NodePort',
        ports: [
          { name: 'a', port: 1, nodePort: 30001 },
          { name: 'b', port: 2, nodePort: 30002 },
        ],
      }),
      service(
        'orders-db-front',
        { type: 'LoadBalancer' },
        { status: { loadBalancer: { ingress: [{ hostname: 'lb.test' }] } } },
      ),
      pod('orders-db-10', 'replica'),
      pod('orders-db-2', 'primary'),
      pod('orders-db-1', 'learner'),
    ],
  };

  test.each([
    [{ configMapKeyRef: { name: 'settings', key: 'k' } }, 'binary'],
    [{ clusterVarRef: { namespace: R } }, 'shop'],
    [{ clusterVarRef: { clusterName: R } }, 'orders'],
    [{ clusterVarRef: { clusterUID: R } }, 'uid-0123456789'],
    [{ componentVarRef: { componentName: R, shortName: R } }, 'orders-db'],
    [{ componentVarRef: { replicas: R } }, '2'],
    [{ componentVarRef: { serviceVersion: R } }, '1.2.3'],
    [{ componentVarRef: { podNamesForRole: { role: 'replica,primary' } } }, 'orders-db-2,orders-db-10'],
    [{ componentVarRef: { podFQDNsForRole: { role: 'primary' } } }, 'orders-db-2.orders-db-headless.shop.svc.test'],
    [{ resourceVarRef: { cpu: R } }, '1'],
    [{ resourceVarRef: { cpuLimit: R } }, '3'],
    [{ resourceVarRef: { memory: R } }, '0'],
    [{ resourceVarRef: { memoryLimit: R } }, '1024'],
    [{ resourceVarRef: { storage: { name: 'data' } } }, '1000000'],
    [{ tlsVarRef: { enabled: R } }, 'false'],
    [{ serviceVarRef: { serviceType: R } }, 'NodePort'],
    [{ serviceVarRef: { host: R, loadBalancer: R } }, 'orders-db'],
    [{ serviceVarRef: { port: { name: 'b' } } }, '30002'],
    [{ serviceVarRef: { port: { name: 'c', option: 'Optional' } } }, undefined],
    [{ serviceVarRef: { name: 'sql', port: {} } }, '5000'],
    [{ serviceVarRef: { name: 'sql', host: R, loadBalancer: R } }, 'lb.test'],
    [{ serviceVarRef: { name: 'headless', optional: true, host: R } }, undefined],
    [{ credentialVarRef: { name: 'none', optional: true, password: R } }, undefined],
  ])('%j gives %s', async (valueFrom, expected) => {
    expect(await sourced(valueFrom, setting)).toBe(expected);
  });

  test.each([
    [{ tlsVarRef: { enabled: R, optional: true } }, InputError],
    [{ serviceVarRef: { name: 'undeclared', optional: true, host: R } }, InputError],
    [{ serviceVarRef: { optional: true, loadBalancer: R } }, Waiting],
    [{ configMapKeyRef: { name: 'settings', key: 'none' } }, Waiting],
  ])('%j fails', async (valueFrom, kind) => {
    await expect(sourced(valueFrom, { objects: setting.objects })).rejects.toThrow(kind);
  });

  test('pod names follow instance templates, ordinals and offline instances', async () => {
    const names = (spec: object) => sourced({ componentVarRef: { podNames: R } }, { spec });
    const ordinals = {
      discrete: [10, 3],
      ranges: [
        { start: 3, end: 4 },
        { start: 20, end: 2e9 },
      ],
    };
    const instances = [{ name: 'z' }, { name: 'big', replicas: 3, ordinals }];
    expect(await names({ replicas: 6, instances, offlineInstances: ['orders-db-0', 'orders-db-big-4'] })).toBe(
      'orders-db-1,orders-db-2,orders-db-big-3,orders-db-big-10,orders-db-big-20,orders-db-z-0',
    );
    await expect(names({ instances: [{ name: 'a', replicas: 2, ordinals: { discrete: [1] } }] })).rejects.toThrow(
      'fewer ordinals',
    );
    await expect(names({ replicas: 1, instances })).rejects.toThrow('ask for 4');
    await expect(names({ replicas: 2e9 })).rejects.toThrow('limit');
  });

  test('per-pod Services stand in, from this namespace only', async () => {
    const objects = [podService(1, 31), podService(0, 30), podService(2, 32, 'bank')];
    expect(await sourced({ serviceVarRef: { name: 'sql', host: R } }, { objects })).toBe(
      'orders-db-front-0,orders-db-front-1',
    );
    expect(await sourced({ serviceVarRef: { name: 'sql', port: {} } }, { objects })).toBe(
      'orders-db-front-0:30,orders-db-front-1:31',
    );
  });

  test('the headless Service does not stand in for one that has yet to be created', async () => {
    const objects = [service('orders-db-headless', {}, { metadata: { labels: labelsOf('db') } })];
    await expect(sourced({ serviceVarRef: { host: R } }, { objects })).rejects.toThrow(
      'Service shop/orders-db does not exist',
    );
  });

  test('a Service that the bridge knows to be absent costs no request', async () => {
    const session = { seen: { 'services/shop/orders-db-front': '' } };
    const { value, requests } = withVars(
      [{ name: 'X', valueFrom: { serviceVarRef: { name: 'sql', optional: true, host: R } } }],
      { session },
    );
    expect([await value(VARS), requests]).toEqual([{}, []]);
  });

  test('the triggers provide the tags of sets that were read', async () => {
    const objects = [podService(0, 30), pod('orders-db-0', 'primary')];
    const { render, renderer } = withVars(
      [
        { name: 'A', valueFrom: { serviceVarRef: { name: 'sql', host: R } } },
        { name: 'B', valueFrom: { componentVarRef: { podNamesForRole: { role: 'primary' } } } },
      ],
      { objects },
    );
    await render('');
    const provided = objects.flatMap(
      (each) => inputTriggers.find(({ kind }) => kind.kind === each.kind)!.facts(each)!.provides!,
    );
    const sets = provided.filter((tag) => !tag.endsWith('*'));
    expect([...renderer.inputs].sort()).toEqual(['services/shop/orders-db-front', ...sets].sort());
  });

  test('what is named after a Component is tied to it, so that a first render asks only for what exists', async () => {
    const provided = (each: any) => inputTriggers.find(({ kind }) => kind.kind === each.kind)!.facts(each)!.provides!;
    const needs = namesakeNeeds(component('db').metadata);
    const objects = [
      ...['orders-db', 'orders-db-front', 'orders-db-front-0', 'orders-dbx', 'orders'].map((name) => service(name)),
      ...['orders-db-account-my-account-a', 'orders-db-tls'].map((name) => secret(name, {})),
      service('orders-db-headless', {}, { metadata: { namespace: 'bank' } }),
    ];
    const tied = objects.filter((each) => provided(each).some((tag) => needs.includes(tag)));
    expect(tied.map(({ metadata }) => metadata.name)).toEqual([
      'orders-db',
      'orders-db-front',
      'orders-db-front-0',
      'orders-db-account-my-account-a',
    ]);

    const requestsWith = async (seen: Record<string, string>) => {
      const vars = [{ name: 'X', valueFrom: { serviceVarRef: { name: 'sql', optional: true, host: R } } }];
      const { value, requests } = withVars(vars, { session: { seen } });
      await value(VARS);
      return requests;
    };
    const sought = Object.fromEntries(needs.map((tag) => [tag, '']));
    expect(await requestsWith({ ...sought, 'services/shop/orders-db-headless': '1' })).toEqual([]);
    expect(await requestsWith({})).toEqual(['Service shop/orders-db-front']);
  });

  test('a host port is waited for on the host network, and is the fallback off it', async () => {
    const vars = [
      {
        name: 'X',
        value: '80',
        valueFrom: { hostNetworkVarRef: { optional: true, container: { name: 'tide', port: { name: 'sql' } } } },
      },
    ];
    const on = {
      definition: { hostNetwork: {} },
      metadata: { annotations: { 'kubeblocks.io/host-network': 'proxy,db' } },
    };
    const ports = configMap('kubeblocks-host-ports', { 'orders-db-tide-sql': '1025' }, { namespace: 'kb-system' });
    expect(await resolved(vars)).toEqual({ X: '80' });
    expect(await resolved(vars, { ...on, objects: [ports] })).toEqual({ X: '1025' });
    await expect(resolved(vars, on)).rejects.toThrow(Waiting);
  });
});

describe('other components', () => {
  const objects = [
    component('s-b', { compDef: 'shard-1', tlsConfig: { enable: true } }),
    component('s-a', { compDef: 'shard-1' }),
  ];
  const shards = (option: object | undefined, compDef = 'shard', clusterSpec = {}) =>
    resolved(
      [{ name: 'X', valueFrom: { componentVarRef: { compDef, shortName: R, multipleClusterObjectOption: option } } }],
      { objects, clusterSpec },
    );

  test("strategies use each referent's own name", async () => {
    expect(await shards({ strategy: 'individual' })).toEqual({ X: '', X_S_A: 's-a', X_S_B: 's-b' });
    expect(await shards({ strategy: 'combined' }, 'ard-\\d$')).toEqual({ X: 's-a:s-a,s-b:s-b' });
    const combinedOption = { newVarSuffix: 'ALL', flattenFormat: { delimiter: ';', keyValueDelimiter: '=' } };
    expect(await shards({ strategy: 'combined', combinedOption })).toEqual({ X: '', X_ALL: 's-a=s-a;s-b=s-b' });
    expect(await shards({ strategy: 'combined' }, 'tide')).toEqual({ X: 'db' });
  });

  test('a match without a value contributes an empty one', async () => {
    const valueFrom = {
      tlsVarRef: { compDef: 'shard', enabled: 'Optional', multipleClusterObjectOption: { strategy: 'combined' } },
    };
    expect(await sourced(valueFrom, { objects })).toBe('s-a:,s-b:true');
  });

  test('several matches need a strategy, and may need to be complete', async () => {
    await expect(shards(undefined)).rejects.toThrow('matches s-a, s-b');
    const declared = (count: number) => ({
      shardings: [{ name: 's', shards: count, template: { componentDef: 'shard-1' } }],
    });
    const all = { strategy: 'combined', requireAllComponentObjects: true };
    await expect(shards(all, 'shard', declared(3))).rejects.toThrow(Waiting);
    expect(await shards(all, 'shard', declared(2))).toHaveProperty('X');
  });

  test('credentials cannot be combined', async () => {
    const valueFrom = {
      credentialVarRef: {
        compDef: 'shard',
        name: 'root',
        password: R,
        multipleClusterObjectOption: { strategy: 'combined' },
      },
    };
    const secrets = ['a', 'b'].map((shard) => secret(`orders-s-${shard}-account-root`, { password: 'hush' }));
    await expect(sourced(valueFrom, { objects: [...objects, ...secrets] })).rejects.toThrow('cannot be combined');
  });
});

describe('service references', () => {
  const bank = { namespace: 'bank' };
  const descriptor = (spec: object, metadata = {}, phase = 'Available') =>
    object(APPS_API, 'ServiceDescriptor', 'store', {
      metadata,
      spec: { serviceKind: 'PG', serviceVersion: '14.2', ...spec },
      status: { phase },
    });
  function referring(reference: object | undefined, objects: any[]) {
    const vars = ['endpoint', 'host', 'port', 'podFQDNs', 'password'].map((field) => ({
      name: field,
      valueFrom: { serviceRefVarRef: { name: 'store', [field]: 'Optional' } },
    }));
    const serviceRefDeclarationSpecs = [{ serviceKind: 'postgresql', serviceVersion: '^14' }];
    return withVars(vars, {
      definition: { serviceRefDeclarations: [{ name: 'store', serviceRefDeclarationSpecs }] },
      spec: { serviceRefs: reference ? [{ name: 'store', ...reference }] : [] },
      objects,
    });
  }

  test('by connection Secret', async () => {
    const objects = [secret('old-conn-credential', { endpoint: 'old:1', port: '1', password: 'hush' })];
    expect(await referring({ cluster: 'old' }, objects).value(VARS)).toEqual({ endpoint: 'old:1', port: '1' });
  });

  test('by selector, into another namespace', async () => {
    const clusterServiceSelector = {
      cluster: 'orders',
      service: { component: 'pg', service: 'rw' },
      podFQDNs: { component: 'pg' },
    };
    const objects = [
      component('pg', { compDef: 'pg-1', replicas: 1 }, bank),
      componentDefinition({ services: [{ name: 'rw', serviceName: 'primary' }] }, 'pg-1'),
      service('orders-pg-primary', {}, { metadata: bank }),
    ];
    expect(await referring({ ...bank, clusterServiceSelector }, objects).value(VARS)).toEqual({
      endpoint: 'orders-pg-primary.bank.svc.cluster.local:5000',
      host: 'orders-pg-primary.bank.svc.cluster.local',
      port: '5000',
      podFQDNs: 'orders-pg-0.orders-pg-headless.bank.svc.cluster.local',
    });
  });

  test("by selector, to a Cluster's own Service", async () => {
    const reference = { clusterServiceSelector: { cluster: 'pg', service: { service: 'front', port: 'sql' } } };
    expect(await referring(reference, [service('pg-front')]).value(VARS)).toMatchObject({ endpoint: 'pg-front:5000' });
  });

  test('by descriptor, which must be available and of a declared kind and version', async () => {
    const host = { valueFrom: { configMapKeyRef: { name: 'where', key: 'host' } } };
    const use = (given: object) =>
      referring({ serviceDescriptor: 'store' }, [given, configMap('where', { host: 'pg.test' })]).value(VARS);
    expect(await use(descriptor({ host, auth: { password: { value: 'hush' } } }))).toEqual({ host: 'pg.test' });
    await expect(use(descriptor({}, {}, 'Unavailable'))).rejects.toThrow(Waiting);
    await expect(use(descriptor({ serviceVersion: '15' }))).rejects.toThrow('must be postgresql ^14');
  });

  test('a declared reference must be given', async () => {
    await expect(referring(undefined, []).render('')).rejects.toThrow(
      /^Component shop\/orders-db: serviceRefs needs an entry store/,
    );
  });

  test.each([
    [{ cluster: 'old' }, {}],
    [{ clusterServiceSelector: { cluster: 'pg', credential: { component: 'pg', name: 'root' } } }, {}],
    [{ serviceDescriptor: 'store' }, { host: { valueFrom: { secretKeyRef: { name: 'keys', key: 'k' } } } }],
    [{ serviceDescriptor: 'store' }, { port: { valueFrom: { configMapKeyRef: { name: 'keys', key: 'k' } } } }],
    [
      { serviceDescriptor: 'store' },
      { auth: { password: { valueFrom: { secretKeyRef: { name: 'keys', key: 'k' } } } } },
    ],
  ])("%j reads no ConfigMap or Secret of another tenant's", async (reference, spec) => {
    const { render, requests } = referring({ ...bank, ...reference }, [descriptor(spec, bank)]);
    await expect(render('')).rejects.toThrow(InputError);
    expect(requests.filter((request) => !request.startsWith('ServiceDescriptor'))).toEqual([]);
  });

  test("another tenant's descriptor gives its address and not its password", async () => {
    const given = descriptor({ host: { value: 'pg.bank' }, auth: { password: { value: 'hush' } } }, bank);
    const everything = await referring({ ...bank, serviceDescriptor: 'store' }, [given]).render(
      '{{ toJson $ }}',
      'tenant',
    );
    expect(everything).toContain('pg.bank');
    expect(everything).not.toContain('hush');
  });
});

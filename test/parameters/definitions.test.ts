import { describe, expect, test } from 'vitest';
import { KubeError } from '../../shared/kube/client.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { Session } from '../../shared/kube/session.ts';
import { COMPONENT_DEFINITION } from '../../shared/kubeblocks/apps-kinds.ts';
import { loadEngine } from '../../shared/kubeblocks/engine.ts';
import { CONFIG_FINALIZER } from '../../shared/kubeblocks/names.ts';
import { PARAMETERS_DEFINITION, RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { cluster, component, definition, engine, renderer, request } from './engine.ts';
import { running, World, worldWith } from './world.ts';

const withCue = (cue: string) => ({ spec: { parametersSchema: { cue } } });

describe('a definition', () => {
  test('becomes Available, with its finalizer and generated schema', async () => {
    const { metadata, spec, status } = await (await worldWith([])).get(PARAMETERS_DEFINITION, 'lark-server');
    expect(metadata.finalizers).toEqual([CONFIG_FINALIZER]);
    expect(status).toEqual({ phase: 'Available', observedGeneration: metadata.generation });
    const { properties } = spec.parametersSchema.schemaInJSON.properties.spec;
    expect(properties.max_clients).toMatchObject({ type: 'integer', minimum: 10, maximum: 5000 });
  });

  test('loses Available to bad CUE, says where, and recovers; its components keep their files and say why', async () => {
    const world = await running();
    const [files, { spec }] = [await world.files(), await world.get(PARAMETERS_DEFINITION, 'lark-server')];
    await world.patch(PARAMETERS_DEFINITION, 'lark-server', withCue('#Server: {\n  a: int &\n}'));
    expect((await world.get(PARAMETERS_DEFINITION, 'lark-server')).status).toMatchObject({
      phase: 'Unavailable',
      conditions: [{ reason: 'InvalidSchema', message: expect.stringMatching(/lark-server.*3/) }],
    });
    expect(await world.files()).toEqual(files);
    expect((await world.parameter()).status).toMatchObject({
      phase: 'Running',
      message: expect.stringContaining('lark-server is not Available'),
    });

    expect(await world.patch(PARAMETERS_DEFINITION, 'lark-server', { spec })).toEqual([]);
    expect((await world.get(PARAMETERS_DEFINITION, 'lark-server')).status.conditions).toBeUndefined();
    const { phase, message } = (await world.parameter()).status;
    expect([phase, message]).toEqual(['Finished', undefined]);
  });

  test('that Sluice cannot evaluate stays Available and renders; only requests that need it are refused', async () => {
    const world = await worldWith([]);
    const cue = 'import "crypto/ed25519"\n#Server: {motd?: string, size: ed25519.PublicKeySize}\nserver: #Server';
    await world.patch(PARAMETERS_DEFINITION, 'lark-server', withCue(cue));
    expect((await world.get(PARAMETERS_DEFINITION, 'lark-server')).status).toMatchObject({
      phase: 'Available',
      conditions: [{ reason: 'Unsupported', message: expect.stringContaining('ed25519') }],
    });
    await world.apply(cluster(), component());
    expect(await world.ini()).toContain('motd = hello');
    expect(await world.submit(request('a', { motd: 'x' }))).toMatchObject({
      phase: 'MergeFailed',
      message: expect.stringContaining('motd: Sluice cannot check it'),
    });
    expect((await world.submit(request('b', { 'agent.interval': '5' }))).phase).toBe('Finished');
  });

  test('whose generated schema is too large to store is Available all the same', async () => {
    const world = new World();
    world.beforeWrite = ({ body }) => {
      if (body.spec?.parametersSchema?.schemaInJSON) throw new KubeError(413, 'too large');
    };
    await world.apply(...engine());
    expect((await world.get(PARAMETERS_DEFINITION, 'lark-server')).status).toMatchObject({
      phase: 'Available',
      conditions: [{ message: 'its schemaInJSON cannot be stored: too large' }],
    });
  });

  test('with only a schemaInJSON keeps it and enforces it', async () => {
    const world = await running();
    const spec = { type: 'object', properties: { timeout: { type: 'integer', maximum: 9 } } };
    const parametersSchema = { schemaInJSON: { type: 'object', properties: { spec } } };
    await world.apply(definition('lark-server', { fileName: 'lark.ini', parametersSchema }));
    expect((await world.get(PARAMETERS_DEFINITION, 'lark-server')).spec.parametersSchema).toEqual(parametersSchema);
    expect((await world.submit(request('a', { timeout: '10' }))).phase).toBe('MergeFailed');
    expect((await world.submit(request('b', { timeout: '9' }))).phase).toBe('Finished');
  });

  test('is deleted only once no renderer lists it', async () => {
    const world = await worldWith([]);
    await world.remove(PARAMETERS_DEFINITION, 'lark-agent');
    expect((await world.get(PARAMETERS_DEFINITION, 'lark-agent')).status).toMatchObject({
      phase: 'Deleting',
      conditions: [{ message: 'ParamConfigRenderer lark still lists it' }],
    });
    await world.patch(RENDERER, 'lark', { spec: { parametersDefs: ['lark-server'] } });
    expect(await world.get(PARAMETERS_DEFINITION, 'lark-agent')).toBeUndefined();
  });
});

describe('a renderer', () => {
  const templateNames = async (world: World) =>
    (await world.get(RENDERER, 'lark')).spec.configs.map(({ templateName }: any) => templateName);

  test('gets the name of the template that holds each file', async () => {
    const world = await worldWith([]);
    expect(await templateNames(world)).toEqual(['main', 'agent']);
    expect((await world.get(RENDERER, 'lark')).status).toEqual({ phase: 'Available', observedGeneration: 2 });
  });

  test.each(['lark', 'lark-agent', 'lark-server'])('names what it waits for, and resumes: %s', async (name) => {
    const objects = engine();
    const late = objects.find(({ metadata }) => metadata.name === name);
    const world = new World();
    await world.apply(...objects.filter((object) => object !== late));
    const { phase, message } = (await world.get(RENDERER, 'lark')).status;
    expect(phase).toBe('Unavailable');
    expect(message).toMatch(new RegExp(`${late.kind} .*${name} does not exist`));
    expect(await world.apply(late)).toEqual([]);
    expect((await world.get(RENDERER, 'lark')).status.phase).toBe('Available');
  });

  test('loses Available with its ComponentDefinition', async () => {
    const world = await worldWith([]);
    await world.remove(COMPONENT_DEFINITION, 'lark');
    expect((await world.get(RENDERER, 'lark')).status.phase).toBe('Unavailable');
  });

  test('refuses a file that two templates hold, unless it names one', async () => {
    const world = await worldWith([]);
    await world.patch(CONFIG_MAP, 'lark-agent', { data: { 'lark.ini': '' } }, 'kb-system');
    await world.apply(renderer());
    expect((await world.get(RENDERER, 'lark')).status.message).toContain('main and agent both hold this file');
    const [ini, yaml] = renderer().spec.configs;
    await world.patch(RENDERER, 'lark', { spec: { configs: [{ ...ini, templateName: 'agent' }, yaml] } });
    expect(await templateNames(world)).toEqual(['agent', 'agent']);
  });

  test('refuses a template name that does not exist', async () => {
    const world = await worldWith([renderer('lark', { configs: [{ name: 'lark.ini', templateName: 'mian' }] })]);
    expect((await world.get(RENDERER, 'lark')).status.message).toContain('no template mian; it has main, agent');
  });

  test('refuses two definitions of one file, and so do its components if it was Available before', async () => {
    const world = await running();
    await world.patch(PARAMETERS_DEFINITION, 'lark-agent', { spec: { fileName: 'lark.ini' } });
    const message = expect.stringContaining('lark-server and lark-agent both describe lark.ini');
    expect((await world.parameter()).status).toMatchObject({ phase: 'MergeFailed', message });
    expect(await world.submit(request('a', { motd: 'x' }))).toMatchObject({ phase: 'MergeFailed', message });
    await world.apply(renderer());
    expect((await world.get(RENDERER, 'lark')).status).toMatchObject({ phase: 'Unavailable', message });
  });

  test('that comes second is refused, even in the same second under an earlier name', async () => {
    const world = await running();
    const second = renderer('another');
    second.metadata.creationTimestamp = (await world.get(RENDERER, 'lark')).metadata.creationTimestamp;
    await world.apply(second);
    expect((await world.get(RENDERER, 'another')).status.message).toContain('lark already applies');
    expect((await world.get(RENDERER, 'lark')).status.phase).toBe('Available');
    expect((await world.parameter()).status.message).toContain('more than one ParamConfigRenderer: another, lark');
    expect(await world.remove(RENDERER, 'another')).toEqual([]);
  });

  test('for another service version is no rival', async () => {
    const world = await running();
    expect(await world.apply(renderer('older', { serviceVersion: '1.0.0' }))).toEqual([]);
  });

  test('can be deleted, and live components keep their config and values', async () => {
    const world = await running();
    await world.submit(request('a', { motd: 'kept' }));
    const files = await world.files();
    await world.remove(RENDERER, 'lark');
    expect(await world.get(RENDERER, 'lark')).toBeUndefined();
    expect((await world.parameter()).status.message).toContain('no managed config template');
    await world.apply(renderer());
    expect([await world.files(), await world.overrides()]).toEqual([files, { motd: 'kept' }]);
    expect((await world.parameter()).status.message).toBeUndefined();
  });
});

test('a message from before the bridge tied a workload to its engine does not hide the renderer', async () => {
  const { client } = await running();
  for (const stale of [false, true]) {
    const kube = new Session(client, { seen: { 'configmaps/shop/orders-db-server': '1' }, stale });
    const { renderer: found } = await loadEngine(kube, component().spec.compDef);
    expect(found?.metadata.name).toBe(renderer().metadata.name);
  }
});

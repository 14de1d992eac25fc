import { join } from 'node:path';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { scratchFolder } from '../../infra/local/sluice-process.ts';
import { parameterRequest } from '../support/workloads.ts';
import {
  clusterOf,
  type EngineShape,
  FORMATS,
  generatedAddon,
  generatedEngine,
  manifestFile,
  range,
} from './inputs.ts';
import { lastUsage, medianOf, REPORTING_USAGE, repeated, timeBareNode, timeCommand } from './measure.ts';
import { count, memory, printHeading, printRow, ratio, time } from './report.ts';
import { ABOUT_SIZES, NAMESPACE, SIZE_NAMES, SIZES, type Size } from './site.ts';

interface Call {
  args: string[];
  prints: string;
}

/** Renders Clusters of a generated engine, then applies a request to the first. */
function renderDatabases(shape: EngineShape, clusters = 1): Call {
  const key = shape.format === 'xml' ? 'server.max_connections' : 'max_connections';
  const request = parameterRequest(NAMESPACE, 'tune', { [key]: '4321' }, { clusterName: 'c0' });
  const objects = [
    ...generatedEngine('engine', shape),
    ...range(clusters).flatMap((at) => clusterOf(`c${at}`, 'engine')),
  ];
  return { args: ['render', '-f', manifestFile([...objects, request])], prints: '4321' };
}

function renderAddon(size: number, language?: 'yaml'): Call {
  return { args: ['render', '--addon', generatedAddon('web', size, language)], prints: `web-${size - 1}` };
}

const COMMANDS: Record<string, (size: Size) => Call> = {
  '`render -f`, with a request': (size) => renderDatabases(SIZES[size].engine),
  '`render --addon`, CUE': (size) => renderAddon(SIZES[size].deployments),
  '`render --addon`, YAML': (size) => renderAddon(SIZES[size].deployments, 'yaml'),
  '`explain --addon`': (size) => ({
    args: ['explain', '--addon', generatedAddon('web', SIZES[size].deployments)],
    prints: 'replicas',
  }),
};

export async function offlineCommands(): Promise<void> {
  printHeading('Commands with no cluster', `From start to exit. ${ABOUT_SIZES}`, ['Command', 'Small', 'Large']);
  printRow('`node -e 0`', time(await medianOf(timeBareNode)), '');
  printRow('`--version`', time(await medianOf(() => timeCommand(['--version']))), '');
  for (const [name, callOf] of Object.entries(COMMANDS)) {
    const cells: string[] = [];
    for (const call of SIZE_NAMES.map(callOf)) cells.push(time(await medianOf(() => timeCommand(call.args, call))));
    printRow(name, ...cells);
  }
  const example = ['render', '--addon', join(PROJECT_ROOT, 'examples/addon/greeter')];
  const firstRun = () => timeCommand(example, { env: { XDG_CACHE_HOME: scratchFolder() } });
  printRow('`render --addon`, the example', time(await medianOf(() => timeCommand(example))), '');
  printRow('The same, first run: no cached bytecode', time(await medianOf(firstRun)), '');
}

const GROWING: [what: string, size: number, callOf: (size: number) => Call][] = [
  ...(Object.keys(FORMATS) as (keyof typeof FORMATS)[]).map((format): (typeof GROWING)[0] => [
    `Settings in a file, ${format}`,
    1000,
    (settings) => renderDatabases({ format, settings }),
  ]),
  ['Fields in a schema', 500, (fields) => renderDatabases({ fields, settings: fields })],
  ['Computed lines in a template', 500, (actions) => renderDatabases({ actions })],
  ['Clusters in one call', 30, (clusters) => renderDatabases(SIZES.small.engine, clusters)],
  ['Deployments in an addon, CUE', 200, (size) => renderAddon(size)],
  ['Deployments in an addon, YAML', 200, (size) => renderAddon(size, 'yaml')],
];

async function costOf({ args, prints }: Call) {
  const sample = async () => ({
    milliseconds: await timeCommand(args, { prints, env: REPORTING_USAGE }),
    ...lastUsage(),
  });
  const samples = await repeated(sample, 3);
  const of = (measure: keyof (typeof samples)[0]) => Math.min(...samples.map((taken) => taken[measure]));
  return { time: of('milliseconds'), memory: of('mebibytes') };
}

export async function scaling(): Promise<void> {
  const method =
    '`sluice render`, best of 3, since noise would swamp a difference. Growth leaves out what the same call takes at size 1.';
  const columns = ['Input', 'Size', 'Time', 'At 10x', 'Growth', 'Peak memory', 'At 10x', 'Growth'];
  printHeading('Ten times the input', method, columns);
  for (const [what, size, callOf] of GROWING) {
    const [fixed, once, tenfold] = [
      await costOf(callOf(1)),
      await costOf(callOf(size)),
      await costOf(callOf(10 * size)),
    ];
    const cells = (measure: 'time' | 'memory', show: typeof time) => [
      show(once[measure]),
      show(tenfold[measure]),
      ratio(tenfold[measure] - fixed[measure], once[measure] - fixed[measure]),
    ];
    printRow(what, count(size), ...cells('time', time), ...cells('memory', memory));
  }
}

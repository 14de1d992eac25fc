import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readAddon } from '../../cli/addon/read.ts';
import { APPLICATION } from '../../functions/addon/kinds.ts';
import { NAME_LABEL, REGISTRY_LABEL, VERSION_LABEL } from '../../functions/addon/names.ts';
import { builtCommand, scratchFolder } from '../../infra/local/sluice-process.ts';
import { generatedAddon, range } from './inputs.ts';
import { median, medianOf, timeCommand, timeProgram } from './measure.ts';
import { printHeading, printRow, ratio, time } from './report.ts';
import { ADDON_NAMESPACE, Site } from './site.ts';

const SAMPLES = 3;
const DONE_OR_REFUSED = [0, 1];
const NO_REGISTRIES = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'vela-addon-registry', namespace: ADDON_NAMESPACE },
  data: { registries: '{}' },
};

/** Undefined if the addon is refused. */
type Renderer = (addon: string) => Promise<number | undefined>;

function addonsIn(folder: string): string[] {
  if (existsSync(join(folder, 'metadata.yaml'))) return [folder];
  const folders = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders.flatMap(({ name }) => addonsIn(join(folder, name)));
}

function renderer(program: string, argsOf: (addon: string) => string[], env = {}): Renderer {
  return async (addon) => {
    const { code, milliseconds } = await timeProgram(program, argsOf(addon), { env, codes: DONE_OR_REFUSED });
    return code === 0 ? milliseconds : undefined;
  };
}

/** By addon that all of them render, the median time of each renderer. They take turns, to share any noise. */
async function timeEach(addons: string[], renderers: Renderer[]): Promise<Map<string, number[]>> {
  const times = new Map<string, number[]>();
  for (const addon of addons) {
    const samples: (number | undefined)[][] = renderers.map(() => []);
    const isRefused = () => samples.flat().includes(undefined);
    for (let round = 0; round < SAMPLES && !isRefused(); round++) {
      for (const [index, render] of renderers.entries()) samples[index]!.push(await render(addon));
    }
    if (!isRefused()) times.set(addon, (samples as number[][]).map(median));
  }
  return times;
}

async function compare(addons: string[], vela?: Renderer): Promise<void> {
  const entry = await builtCommand();
  const sluice = renderer(process.execPath, (addon) => [entry, 'render', '--addon', addon]);
  const times = await timeEach(addons, vela ? [sluice, vela] : [sluice]);
  if (times.size === 0) throw new Error('None of the addons renders with its default parameters');
  const [ours, theirs] = [0, 1].map((index) => [...times.values()].map((each) => each[index]!)) as [number[], number[]];
  const method = `The ${times.size} of ${addons.length} addons that render with default parameters, each the median of ${SAMPLES}.`;
  const beside = vela ? ['`vela addon enable --dry-run`', 'Times as fast'] : [];
  printHeading('A catalog of addons', method, ['Measure', '`sluice render --addon`', ...beside]);
  const row = (name: string, own: number, other: number) =>
    printRow(name, time(own), ...(vela ? [time(other), ratio(other, own)] : []));
  const sum = (values: number[]) => values.reduce((total, value) => total + value);
  row('One addon, median', median(ours), median(theirs));
  row('One addon, slowest', Math.max(...ours), Math.max(...theirs));
  row('All, a call for each', sum(ours), sum(theirs));
  row(
    'All, Sluice in one call',
    await medianOf(() => timeCommand(['render', '--addon', ...times.keys()])),
    sum(theirs),
  );
}

/** `vela` wants an Application for each dependency. With these, and no registry, it asks nobody else. */
async function installedDependencies(addons: string[]): Promise<unknown[]> {
  const read = (await Promise.allSettled(addons.map(readAddon))).filter((result) => result.status === 'fulfilled');
  const all = read.map(({ value }) => value.metadata);
  const needed = new Set(all.flatMap(({ dependencies }) => dependencies ?? []).map(({ name }) => name));
  return [...needed].map((name) => {
    const version = all.find((addon) => addon.name === name)?.version ?? '1.0.0';
    const labels = { [NAME_LABEL]: name, [VERSION_LABEL]: version, [REGISTRY_LABEL]: 'local' };
    const metadata = { name: `addon-${name}`, namespace: ADDON_NAMESPACE, labels };
    return { apiVersion: APPLICATION.apiVersion, kind: APPLICATION.kind, metadata, spec: { components: [] } };
  });
}

/** Over the addons in a folder or else generated ones, and beside `vela` if VELA_BINARY names it. */
export async function catalog(folder?: string): Promise<void> {
  const addons = folder
    ? addonsIn(folder)
    : range(20).map((at) => generatedAddon(`web${at}`, Math.ceil(1.25 ** at), at % 3 ? 'cue' : 'yaml'));
  const binary = process.env.VELA_BINARY;
  if (!binary) return compare(addons);
  await Site.use(async ({ cluster }) => {
    await cluster.applyAll([NO_REGISTRIES, ...(await installedDependencies(addons))]);
    const home = scratchFolder();
    const env = { KUBECONFIG: cluster.kubeconfig, HOME: home, VELA_HOME: home };
    await compare(
      addons,
      renderer(binary, (addon) => ['addon', 'enable', addon, '--dry-run', '-y'], env),
    );
  });
}

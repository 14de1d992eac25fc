import { clusterOf, generatedEngine, manifestFile } from './inputs.ts';
import { elapsed, medianOf, timeCommand } from './measure.ts';
import { printHeading, printRow, time } from './report.ts';
import { ABOUT_SIZES, NAMESPACE, SIZE_NAMES, SIZES, Site, type Size } from './site.ts';

async function printSizes(name: string, sample: (size: Size) => Promise<number>, times?: number): Promise<void> {
  const cells: string[] = [];
  for (const size of SIZE_NAMES) cells.push(time(await medianOf(() => sample(size), times)));
  printRow(name, ...cells);
}

/** `sluice run`, and the commands that work beside it. */
export function live(): Promise<void> {
  return Site.use(async (site) => {
    for (const size of SIZE_NAMES) await site.cluster.applyAll(generatedEngine(size, SIZES[size].engine));
    printHeading('`sluice run`', `Every function, on embedded SQS. ${ABOUT_SIZES}`, ['Work', 'Small', 'Large']);
    await printSizes('Start to the first rendered config', (size) => firstWork(site, size), 3);

    const sluice = await site.run();
    for (const size of SIZE_NAMES) await site.startDatabase(size);
    await printSizes('A new Cluster, to its rendered config', (size) => site.onboard(`new-${site.newValue()}`, size));
    await printSizes('A request, to `Finished` with two pods reloaded', (size) => site.request(size));
    await printSizes('A new addon, to its Application', (size) => site.install(`new-${site.newValue()}`, size));
    await commands(site, String(sluice.child.pid));
  });
}

async function firstWork(site: Site, size: Size): Promise<number> {
  const name = `first-${site.newValue()}`;
  await site.cluster.applyAll(clusterOf(name, size));
  const starting = site.run();
  const milliseconds = await elapsed(() => site.rendered(name));
  await (await starting).stop();
  return milliseconds;
}

async function commands(site: Site, pid: string): Promise<void> {
  const run = (args: string[], prints?: string, codes?: number[]) =>
    timeCommand([...args, '-n', NAMESPACE], { env: site.env, prints, codes });
  const assignment = () => `max_connections=${site.newValue()}`;
  const afterwards = async (first: Promise<number>, args: string[]) => first.then(() => run(args));
  const edited = (size: Size) => manifestFile(generatedEngine(size, { ...SIZES[size].engine, actions: 1 }));
  const sized: Record<string, (size: Size) => Promise<number>> = {
    '`set`, followed to the pods': (size) => run(['set', size, assignment()]),
    '`set --dry-run`': (size) => run(['set', size, assignment(), '--dry-run'], 'max_connections'),
    '`unset`, followed to the pods': (size) => afterwards(site.request(size), ['unset', size, 'max_connections']),
    '`explain`': (size) => run(['explain', size], 'key_19'),
    '`diff`': (size) => run(['diff', size]),
    '`diff -f`, an edited template': (size) => run(['diff', '-f', edited(size)], 'sum_', [0, 1]),
    '`sync`, with no drift': (size) => run(['sync', size]),
    '`reconcile`': (size) => run(['reconcile', 'cluster', size]),
    '`resume`': (size) => afterwards(run(['suspend', 'cluster', size]), ['resume', 'cluster', size]),
  };
  const method = 'From start to exit, beside that `sluice run`.';
  printHeading('Commands on one database', method, ['Command', 'Small', 'Large']);
  for (const [name, sample] of Object.entries(sized)) await printSizes(name, sample, 5);
  await printSizes('`suspend`', (size) => run(['suspend', 'cluster', size]), 5);

  const whole: Record<string, () => Promise<number>> = {
    status: () => run(['status'], 'large'),
    doctor: () => run(['doctor'], '', [0, 1]),
    'export addons': () => timeCommand(['export', 'addons'], { env: site.env, prints: 'VelaAddon' }),
    'dlq list': () => run(['dlq', 'list', '--pid', pid]),
    'dlq replay': () => run(['dlq', 'replay', '--pid', pid]),
    'dlq purge': () => run(['dlq', 'purge', '--pid', pid]),
  };
  const about = 'Over the databases and addons made above. There are no dead letters.';
  printHeading('Commands on the whole cluster', about, ['Command', 'Time']);
  for (const [name, sample] of Object.entries(whole)) printRow(`\`${name}\``, time(await medianOf(sample, 5)));
}

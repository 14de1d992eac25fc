import pLimit from 'p-limit';
import { clusterOf, range } from './inputs.ts';
import { elapsed, lastUsage, median, REPORTING_USAGE, repeated } from './measure.ts';
import { count, memory, printHeading, printRow, ratio, time } from './report.ts';
import { Site } from './site.ts';

const CREATORS = 16;
const NEWCOMERS = 1000;

const fleetOf = (size: number) => range(size).map((at) => `fleet-${at}`);
const allRendered = (site: Site, names: string[]) => Promise.all(names.map((name) => site.rendered(name)));

function create({ cluster }: Site, names: string[]): Promise<unknown> {
  const limit = pLimit(CREATORS);
  return Promise.all(names.map((name) => limit(() => cluster.applyAll(clusterOf(name)))));
}

export async function fleet(): Promise<void> {
  const method = 'From the start of `sluice run`, with every function, until the config of each component is rendered.';
  printHeading('Ten times the fleet', method, ['Components', 'Time', 'CPU', 'Peak memory']);
  const costs: number[][] = [];
  for (const names of [300, 3000].map(fleetOf)) {
    await Site.use(async (site) => {
      await create(site, names);
      const sluice = await site.run(REPORTING_USAGE);
      const milliseconds = await elapsed(() => allRendered(site, names));
      await sluice.stop();
      const { cpuMilliseconds, mebibytes } = lastUsage();
      costs.push([milliseconds, cpuMilliseconds, mebibytes]);
      printRow(count(names.length), time(milliseconds), time(cpuMilliseconds), memory(mebibytes));
    });
  }
  printRow('Growth', ...costs[1]!.map((cost, at) => ratio(cost, costs[0]![at]!)));
}

export function busy(): Promise<void> {
  return Site.use(async (site) => {
    await site.run();
    await site.startDatabase('small');
    const idle = await repeated(() => site.request('small'), 30);

    const names = fleetOf(NEWCOMERS);
    let isOnboarding = true;
    const onboarding = elapsed(() => Promise.all([create(site, names), allRendered(site, names)])).finally(() => {
      isOnboarding = false;
    });
    const loaded: number[] = [];
    while (isOnboarding) loaded.push(await site.request('small'));

    const method = `Requests one after another, each from its creation to \`Finished\`. Onboarding took ${time(await onboarding)}.`;
    printHeading('A request on a busy fleet', method, [
      'Fleet',
      'Requests',
      'Median',
      'Slowest',
      'Median against idle',
    ]);
    const row = (name: string, times: number[]) =>
      printRow(
        name,
        count(times.length),
        time(median(times)),
        time(Math.max(...times)),
        ratio(median(times), median(idle)),
      );
    row('Idle', idle);
    row(`${count(NEWCOMERS)} other components onboarding`, loaded);
  });
}

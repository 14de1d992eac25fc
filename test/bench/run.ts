// npm run bench -- [SECTION...] [--addons FOLDER]. With VELA_BINARY set, the catalog is timed beside that `vela`.
import { cpus, loadavg, totalmem, type } from 'node:os';
import { resolve } from 'node:path';
import { Argument, Command } from 'commander';
import { catalog } from './catalog.ts';
import { busy, fleet } from './fleet.ts';
import { lambda } from './lambda.ts';
import { live } from './live.ts';
import { REPEATS } from './measure.ts';
import { offlineCommands, scaling } from './offline.ts';
import { time } from './report.ts';

const SECTIONS = {
  offline: offlineCommands,
  catalog: () => catalog(command.opts().addons),
  scaling,
  live,
  lambda,
  fleet,
  busy,
};

const command = new Command('npm run bench --')
  .addArgument(new Argument('[section...]', 'only these').choices(Object.keys(SECTIONS)))
  .option('--addons <folder>', 'the catalog: every addon below this folder', (path) => resolve(path));
command.parse();

const hardware = `${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}`;
console.log(`# Benchmark\n\n${hardware}, Node ${process.version}; load ${loadavg()[0]!.toFixed(1)} at the start.`);
console.log(`Times are wall-clock medians of up to ${REPEATS} runs. The API server and etcd share the machine.`);
for (const [name, section] of Object.entries(SECTIONS)) {
  if (command.args.length === 0 || command.args.includes(name)) await section();
}
console.log(`\nThe benchmark took ${time(performance.now())}.`);

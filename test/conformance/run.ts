import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { collect } from '../../cli/options.ts';
import { guarded, type Report, selectSuite } from './suite.ts';

const MOST_DIFFERENCES_SHOWN = 10;

const program = new Command('npm run conformance --')
  .description('Compares Sluice with recordings of KubeBlocks and vela.')
  .argument('<dir>', 'the conformance data, holding kubeblocks/ and vela/')
  .addOption(new Option('--mode <mode>', 'only with no cluster, or only on an API server').choices(['offline', 'live']))
  .option(
    '--only <pattern>',
    'only checks whose name matches, such as mysql/example/config, /schema, /request-, edits/ or vela/; may be repeated',
    collect,
  )
  .option('--verbose', 'list the checks that pass, and every difference')
  .option('--log <file>', 'save the output of `sluice run` on the KubeBlocks data')
  .parse();
const { mode, only, verbose, log } = program.opts<{ mode?: string; only?: string[]; verbose?: true; log?: string }>();
const root = resolve(process.env.INIT_CWD ?? '.', program.args[0]!);
if (!existsSync(join(root, 'kubeblocks'))) program.error(`${root} holds no conformance data`, { exitCode: 2 });

const [offline, live] = [mode !== 'live', mode !== 'offline'];
const selected = (name: string) => only?.some((pattern) => new RegExp(pattern).test(name)) ?? true;
const totals = { passed: 0, failed: 0 };

const report: Report = (name, differences) => {
  totals[differences.length === 0 ? 'passed' : 'failed']++;
  if (differences.length > 0 || verbose) console.log(`${differences.length === 0 ? 'ok  ' : 'FAIL'} ${name}`);
  const shown = verbose ? differences : differences.slice(0, MOST_DIFFERENCES_SHOWN);
  for (const difference of shown) console.log(difference.replace(/^/gm, '       '));
  if (shown.length < differences.length) console.log(`       and ${differences.length - shown.length} more`);
};

async function stage(title: string, run: (report: Report) => Promise<void>): Promise<void> {
  const [started, earlier] = [Date.now(), totals.passed + totals.failed];
  const crash = await guarded(async () => {
    await run((name, differences) => report(`${title}: ${name}`, differences));
    return [];
  });
  if (crash.length > 0) report(title, crash);
  console.log(
    `${title}: ${totals.passed + totals.failed - earlier} checks in ${Math.round((Date.now() - started) / 1000)} s`,
  );
}

const suite = selectSuite(join(root, 'kubeblocks'), selected);
for (const { name, correction } of suite.cases.flatMap(({ recorded }) => recorded.requests)) {
  if (correction) console.log(`NOTE ${name} must be refused: ${correction}`);
}
if (suite.engines.length + suite.edits.length > 0) {
  if (offline) await stage('offline', async (tell) => (await import('./offline.ts')).runOffline(suite, tell));
  if (live) await stage('live', async (tell) => (await import('./live.ts')).runLive(suite, tell, log));
}
if (only?.some((pattern) => pattern.includes('vela')) ?? true) {
  await stage('vela', async (tell) => {
    const { checkVela } = await import('./vela.ts');
    const filtered: Report = (name, differences) => selected(`vela/${name}`) && tell(name, differences);
    await checkVela(join(root, 'vela'), filtered, { offline, live });
  });
}

console.log(`${totals.passed} passed, ${totals.failed} failed`);
// Exits once the output is written, since a crashed stage may have left work waiting.
process.stdout.write('', () => process.exit(totals.failed > 0 || totals.passed === 0 ? 1 : 0));

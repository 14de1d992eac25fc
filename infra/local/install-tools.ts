// Runs before the tests, so that no installation counts against a test's time limit.
import { OracleUnavailable, TOOLS, type Tool, toolPath } from './tools.ts';

for (const name of Object.keys(TOOLS) as Tool[]) {
  await toolPath(name).catch((error: unknown) => {
    if (!(error instanceof OracleUnavailable) || process.env.CI === 'true') throw error;
    console.warn(`Tests that need ${name} will be skipped. ${error.message}`);
  });
}

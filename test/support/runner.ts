import { type RunnerTask, type RunnerTestSuite, TestRunner } from 'vitest';

/** Skips what failed for want of an outside program that cannot be installed here. In CI it stays a failure. */
function skipWithoutOracle(task: RunnerTask): void {
  const cause = task.result?.errors?.find(({ name }) => name === 'OracleUnavailable');
  if (!cause || process.env.CI === 'true') return;
  process.stderr.write(`Skipped ${task.fullName}: ${cause.message}\n`);
  task.mode = 'skip';
  task.result = { state: 'skip', note: cause.message };
}

export default class extends TestRunner {
  /** A file may ask for its program while it is imported. */
  override onBeforeRunSuite(suite: RunnerTestSuite): Promise<void> {
    skipWithoutOracle(suite);
    return super.onBeforeRunSuite(suite);
  }

  override onAfterRunSuite(suite: RunnerTestSuite): Promise<void> {
    skipWithoutOracle(suite);
    return super.onAfterRunSuite(suite);
  }

  override onAfterRunTask(task: RunnerTask): void {
    skipWithoutOracle(task);
    super.onAfterRunTask(task);
  }
}

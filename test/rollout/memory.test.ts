import { afterAll, beforeAll, describe, test } from 'vitest';
import { StandInSidecars } from '../support/workloads.ts';
import { Database } from './database.ts';
import { MemorySite } from './memory-site.ts';
import { restartsFiveAtATime, SCENARIOS } from './scenarios.ts';

let sidecars: StandInSidecars;
beforeAll(async () => {
  sidecars = await StandInSidecars.start();
});
afterAll(() => sidecars.stop());

describe.concurrent('in memory, woken only by triggers', () => {
  test.for([...SCENARIOS, ['restarts five at a time for drift', restartsFiveAtATime] as const])(
    '%s',
    async ([, scenario], { expect }) => {
      const site = new MemorySite(sidecars.env);
      await scenario((options) => Database.start(site, sidecars, options));
      await site.quiet();
      const written = site.writes.length;
      await site.resync();
      expect(site.writes.slice(written)).toEqual([]);
    },
  );
});

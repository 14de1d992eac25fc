import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    runner: './test/support/runner.ts',
    testTimeout: 60_000,
    hookTimeout: 180_000,
  },
});

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildCommand, buildFunctions, PROJECT_ROOT } from './bundles.ts';

const dist = join(PROJECT_ROOT, 'dist');
rmSync(dist, { recursive: true, force: true });
await Promise.all([buildCommand(dist), buildFunctions(join(dist, 'lambda'))]);

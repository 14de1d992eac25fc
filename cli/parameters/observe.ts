import { UnsupportedError } from '../../shared/data/errors.ts';
import type { ClusterOptions } from '../options.ts';

export async function observe(_options: ClusterOptions): Promise<void> {
  throw new UnsupportedError('run --observe is not implemented yet');
}

import { LRUCache } from 'lru-cache';
import { InputError } from '../../../shared/data/errors.ts';
import { ADDON_LIMITS } from '../limits.ts';
import type { AddonPackage } from '../package/layout.ts';

const unpacked = new LRUCache<string, AddonPackage>({
  maxSize: ADDON_LIMITS.unpackedBytes,
  sizeCalculation: (addon) => JSON.stringify(addon).length,
});

/** The package in an archive, which is fetched and unpacked only if this process has not met `key` lately. */
export async function cachedPackage(key: string, place: string, archive: () => Promise<Buffer>): Promise<AddonPackage> {
  const known = unpacked.get(key);
  if (known) return known;
  try {
    const [{ unpack }, bytes] = await Promise.all([import('../package/archive.ts'), archive()]);
    const addon = await unpack(bytes);
    unpacked.set(key, addon);
    return addon;
  } catch (error) {
    if (error instanceof InputError) error.message = `${place}: ${error.message}`;
    throw error;
  }
}

import { isRecord, own, sameJson } from '../data/json.ts';

/** Applies a JSON merge patch (RFC 7386), sharing the parts that it leaves alone. */
export function applyMergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const merged = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined) merged.set(key, applyMergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** The merge patch that turns one object into the other, or undefined if they are equal. */
export function mergePatchBetween(before: object, after: object): Record<string, unknown> | undefined {
  const [old, next] = [before as Record<string, unknown>, after as Record<string, unknown>];
  const changes = [...new Set([...Object.keys(old), ...Object.keys(next)])].flatMap((key): [string, unknown][] => {
    const [was, now] = [own(old, key), own(next, key)];
    if (sameJson(was ?? null, now ?? null)) return [];
    if (!isRecord(was) || !isRecord(now)) return [[key, now ?? null]];
    const inner = mergePatchBetween(was, now);
    return inner ? [[key, inner]] : [];
  });
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

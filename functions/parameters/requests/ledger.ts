import * as z from 'zod';
import { tryParseJson } from '../../../shared/data/json.ts';
import {
  type ComponentParameter,
  customTemplateSchema,
  type Parameter,
} from '../../../shared/kubeblocks/parameter-kinds.ts';

/**
 * On a ComponentParameter: the unfinished requests that are merged into it. It is written together with the spec,
 * which is what makes a request apply once. A stored format.
 */
export const LEDGER = 'sluice.dev/requests';

const itemChangeSchema = z.object({
  values: z.record(z.string(), z.record(z.string(), z.string().nullable())),
  /** Null removes the custom template; absent leaves it. */
  custom: customTemplateSchema.nullish(),
});
export type ItemChange = z.infer<typeof itemChangeSchema>;

const entrySchema = z.object({
  id: z.string(),
  /** By template. */
  changes: z.record(z.string(), itemChangeSchema),
  /** By template, the change that takes the request out of the spec again. */
  reverse: z.record(z.string(), itemChangeSchema),
  /** Why it is being taken back. */
  failure: z.string().optional(),
  /** The request that corrected it before its restart ended. */
  replacedBy: z.string().optional(),
});
export type LedgerEntry = z.infer<typeof entrySchema>;

/** By request id, why a request that was merged, or about to be, has failed. */
export type Failures = ReadonlyMap<string, string>;

const ledgerSchema = z.object({ version: z.literal(1), requests: z.array(entrySchema) });

/** Each generation of a Parameter is a request of its own. */
export function requestId({ metadata }: Parameter): string {
  return `${metadata.uid}/${metadata.generation}`;
}

export function readLedger(parameter: ComponentParameter | undefined): LedgerEntry[] {
  return ledgerSchema.safeParse(tryParseJson(parameter?.metadata.annotations?.[LEDGER])).data?.requests ?? [];
}

export function ledgerText(requests: readonly LedgerEntry[]): string | undefined {
  return requests.length > 0 ? JSON.stringify({ version: 1, requests }) : undefined;
}

import type { JsonObject } from '../data/json.ts';
import type { CueValue } from './api.ts';
import { unsupported } from './errors.ts';

export function openApiSchema(_value: CueValue): JsonObject {
  throw unsupported('OpenAPI generation');
}

export { carryChanges, diffConfig, editConfig, patchConfig, settingDigests } from './changes.ts';
export { engineOf, identityIn } from './formats.ts';
export { CONFIG_LIMITS } from './limits.ts';
export { parseConfig } from './parse.ts';
export { parseJsonValue } from './trees/json.ts';
export type { ConfigFile, Edit, FileSpec, FormatName, Setting, SettingChange, SettingValue } from './types.ts';
export { FORMAT_NAMES } from './types.ts';
export { numberOf, textOf } from './values.ts';

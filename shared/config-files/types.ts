export const FORMAT_NAMES = [
  'ini',
  'properties',
  'props-plus',
  'props-ultra',
  'dotenv',
  'redis',
  'yaml',
  'json',
  'toml',
  'xml',
  'hcl',
] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

export interface FileSpec {
  name: string;
  format: FormatName;
  /** `iniConfig.sectionName`. */
  section?: string;
}

/** An integer is a bigint only where a number would lose digits. */
export type SettingValue = string | boolean | number | bigint | null | SettingValue[] | SettingTable;
export interface SettingTable {
  [key: string]: SettingValue;
}

export interface Setting {
  /** As a request would name it, in the file's spelling. */
  key: string;
  value: SettingValue;
  /** What a reload sends and `explain` shows: no quotes or escapes, and lists as JSON. */
  text: string;
  line: number;
  /** Names the setting in stored digests, however it is spelt. */
  id: string;
  /** Its place in the whole file, ini section included. */
  path: readonly string[];
  /** In another ini section, or a directive such as `!includedir`: no request can name it. */
  outsideSection?: true;
}

export interface ConfigFile {
  readonly spec: FileSpec;
  readonly text: string;
  /** The settings that a request can name. */
  readonly settings: readonly Setting[];
  /** With those outside the section. */
  readonly allSettings: readonly Setting[];
  get(key: string): Setting | undefined;
  /** Equal for two spellings of one key. */
  identity(key: string): string;
}

export interface Edit {
  key: string;
  /** Undefined removes the key. */
  value: SettingValue | undefined;
  /** How to write a number in a typed format, such as `1.0` or `0.50`. */
  numeral?: string;
}

export interface SettingChange {
  key: string;
  /** The key of this setting in `settingDigests`. */
  id: string;
  before?: Setting;
  after?: Setting;
  outsideSection?: true;
}

export interface Entry extends Setting {
  /** Like `id`, but it keeps letter case where the engine may mind it. */
  exactId: string;
}

/** A change between two other versions of a file. */
export interface Carried<E extends Entry> {
  before?: E | undefined;
  after?: E | undefined;
}

/** One parsed text. `edit` and `carry` return the new text. */
export interface Document<E extends Entry = Entry> {
  readonly entries: readonly E[];
  get(key: string): Setting | undefined;
  edit(edits: readonly Edit[], reparse: (text: string) => this): string;
  /** `to` is the version that the changes lead to. */
  carry(changes: readonly Carried<E>[], reparse: (text: string) => this, to: this): string;
}

import type { Dialect } from './lines/dialect.ts';
import { LineDocument, lineIdentity } from './lines/document.ts';
import { dotenv } from './lines/dotenv.ts';
import { mysqlIni, pgbouncerIni, plainIni } from './lines/ini.ts';
import { postgresql } from './lines/postgresql.ts';
import { caseKeepingProperties, properties } from './lines/properties.ts';
import { redis } from './lines/redis.ts';
import { TreeDocument, treeIdentity } from './trees/document.ts';
import { hcl } from './trees/hcl.ts';
import { json } from './trees/json.ts';
import type { Node, Syntax } from './trees/syntax.ts';
import { toml } from './trees/toml.ts';
import { xml } from './trees/xml.ts';
import { yaml } from './trees/yaml.ts';
import type { Document, FileSpec } from './types.ts';

const MYSQL_FILE = /^(?:my|mysqld?|mariadb)(?:[-_.][\w.-]*)?\.cnf$|^my\.ini$/i;
const MYSQL_SECTION = /^(?:mysqld|mariadbd?|galera)(?:[-_][\w.]+)?$/i;
const POSTGRESQL_FILE = /^(?:postgres(?:ql)?|pgpool|kingbase)(?:[-_.\d][\w.-]*)?\.conf$/i;

/** The engine whose own rules a file follows, where they differ from its format's. */
export function engineOf({ format, name, section }: FileSpec): 'mysql' | 'postgresql' | 'pgbouncer' | undefined {
  if (format.startsWith('prop')) return POSTGRESQL_FILE.test(name) ? 'postgresql' : undefined;
  if (format !== 'ini') return undefined;
  if (MYSQL_FILE.test(name) || MYSQL_SECTION.test(section ?? '')) return 'mysql';
  return name === 'pgbouncer.ini' ? 'pgbouncer' : undefined;
}

const BY_ENGINE = { mysql: mysqlIni, postgresql, pgbouncer: pgbouncerIni };
const BY_FORMAT = {
  ini: plainIni,
  properties,
  'props-plus': caseKeepingProperties,
  'props-ultra': caseKeepingProperties,
  dotenv,
  redis,
  yaml,
  json,
  toml,
  xml,
  hcl,
};

function rulesOf(spec: FileSpec): Dialect | Syntax<Node> {
  const engine = engineOf(spec);
  return engine ? BY_ENGINE[engine] : BY_FORMAT[spec.format];
}

export function openDocument(spec: FileSpec, text: string): Document {
  const rules = rulesOf(spec);
  return 'scan' in rules ? new LineDocument(spec, rules, text) : new TreeDocument(rules, text);
}

/** A function that gives two spellings of one key the same result. */
export function identityIn(spec: FileSpec): (key: string) => string {
  const rules = rulesOf(spec);
  return 'scan' in rules ? (key) => lineIdentity(rules, key) : (key) => treeIdentity(rules, key);
}

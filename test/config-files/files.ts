import type { FileSpec } from '../../shared/config-files/index.ts';

export const FILES = {
  ini: { name: 'engine.ini', format: 'ini', section: 'core' },
  wholeIni: { name: 'engine.ini', format: 'ini' },
  mysql: { name: 'my.cnf', format: 'ini', section: 'mysqld' },
  pgbouncer: { name: 'pgbouncer.ini', format: 'ini', section: 'pgbouncer' },
  properties: { name: 'server.properties', format: 'properties' },
  plus: { name: 'broker.conf', format: 'props-plus' },
  ultra: { name: 'flags.conf', format: 'props-ultra' },
  postgresql: { name: 'postgresql.conf', format: 'properties' },
  dotenv: { name: 'engine.env', format: 'dotenv' },
  redis: { name: 'redis.conf', format: 'redis' },
  yaml: { name: 'engine.yaml', format: 'yaml' },
  json: { name: 'engine.json', format: 'json' },
  toml: { name: 'engine.toml', format: 'toml' },
  xml: { name: 'engine.xml', format: 'xml' },
  hcl: { name: 'engine.hcl', format: 'hcl' },
} satisfies Record<string, FileSpec>;

export type FileKind = keyof typeof FILES;

/** A file of each kind, with `%0` to `%2` where the values of `keys` stand, and keys that it lacks. */
export const SAMPLES: Record<FileKind, { text: string; keys: string[]; fresh: string[] }> = {
  ini: {
    text: '; top\n[core]\nalpha = %0 ; why\n\n  beta=%1\nflag\ngamma : %2\n\n[other]\nalpha=9\n',
    keys: ['alpha', 'beta', 'gamma'],
    fresh: ['delta', 'a.b'],
  },
  wholeIni: {
    text: 'alpha=%0\n[core]\nbeta=%1\n[a.b]\ngamma=%2 # why\n',
    keys: ['default.alpha', 'core.beta', 'a.b.gamma'],
    fresh: ['default.delta', 'new.delta', 'a.b.delta'],
  },
  mysql: {
    text: '[client]\nport=1\n[mysqld]\nnet-wait=%0 # why\nloose_beta = %1\nskip-dns\ngamma=%2\n!includedir /etc/x\n',
    keys: ['net_wait', 'beta', 'gamma'],
    fresh: ['delta'],
  },
  pgbouncer: { text: '[pgbouncer]\na = %0\nb = %1\n;; c\nc = %2\n', keys: ['a', 'b', 'c'], fresh: ['d'] },
  properties: {
    text: '# top\nalphaOne=%0\n! also\nbeta.two : %1\nlong = a,\\\n   b\ngamma %2\n',
    keys: ['alphaOne', 'beta.two', 'gamma'],
    fresh: ['delta', 'with space'],
  },
  plus: { text: 'a = %0\nA = %1\n\nb = %2\n# end\n', keys: ['a', 'A', 'b'], fresh: ['B'] },
  ultra: { text: '## top\n--a=%0\n--b=%1\n--c=%2\n', keys: ['--a', '--b', '--c'], fresh: ['--d'] },
  postgresql: {
    text: "alpha = %0\t# why\nBeta %1\n#gamma = 1\nx.gamma=%2\nnote = 'it''s # fine'\n",
    keys: ['alpha', 'beta', 'x.gamma'],
    fresh: ['delta'],
  },
  dotenv: { text: '# top\nexport A=%0\nB=%1 # why\nM="two\nlines"\nC=%2\n', keys: ['A', 'B', 'C'], fresh: ['D'] },
  redis: {
    text: '# top\nhz %0\nsave 9 1\nsave 5 2\nuser app %1\nuser ops off\n  timeout   %2\n',
    keys: ['hz', 'user app', 'timeout'],
    fresh: ['requirepass', 'user new'],
  },
  yaml: {
    text: '# top\nnet:\n  port: %0 # why\n  hosts:\n  - a\n  - b\nflow: {x: %1, z: [1, 2]}\nnote: |\n  text\nlast: %2\n',
    keys: ['net.port', 'flow.x', 'last'],
    fresh: ['net.tls.mode', 'flow.w', 'top', 'net.more'],
  },
  json: {
    text: '{\n  "net": {\n    "port": %0\n  },\n  "flow": {"x": %1, "z": [1]},\n  "last": %2\n}\n',
    keys: ['net.port', 'flow.x', 'last'],
    fresh: ['net.tls.mode', 'flow.w', 'top'],
  },
  toml: {
    text: 'top = %0 # why\nflow = { x = %1, z = 2 }\n\n[net.inner]\nlog.level = %2\n\n[[peer]]\nid = 1\n',
    keys: ['top', 'flow.x', 'net.inner.log.level'],
    fresh: ['more', 'flow.w', 'net.port', 'net.inner.log.file', 'net.inner.x', 'fresh.deep.key'],
  },
  xml: {
    text: '<?xml version="1.0"?>\n<r>\n  <!-- why -->\n  <a mode="%0">%1</a>\n  <g><b>%2</b></g>\n  <e/>\n</r>\n',
    keys: ['r.a.-mode', 'r.a', 'r.g.b'],
    fresh: ['r.c', 'r.g.d.e', 'r.g.-id', 'r.e.f'],
  },
  hcl: {
    text: '# top\na = %0 // why\nlistener "tcp" {\n  port = %1\n}\nui { on = %2 }\ndoc = <<END\ntext\nEND\n',
    keys: ['a', 'listener.tcp.port', 'ui.on'],
    fresh: ['b', 'listener.tcp.tls.mode', 'listener.unix.path', 'ui.x'],
  },
};

export function fill(text: string, values: readonly (string | number)[]): string {
  return text.replace(/%(\d)/g, (_, at) => String(values[Number(at)]));
}

import { describe, expect, it } from 'vitest';
import { editConfig, parseConfig } from '../../shared/config-files/index.ts';
import { InputError } from '../../shared/data/errors.ts';
import { FILES, type FileKind } from './files.ts';

function edit(kind: FileKind, text: string, set: Record<string, any>): string {
  const edits = Object.entries(set).map(([key, value]) => ({ key, value }));
  return editConfig(FILES[kind], text, edits);
}

const gone = undefined;

// biome-ignore format: a table reads best with a row on each line
const EDITS: [FileKind, string, string, Record<string, any>, string][] = [
  ['ini', 'keeps repeats of other keys', '[core]\nextension=x\nextension=y\nn=4\n', { n: '5' }, '[core]\nextension=x\nextension=y\nn=5\n'],
  ['ini', 'changes the last of a repeated key', '[core]\nn=1\n[b]\n[core]\nn=2\n', { n: '3' }, '[core]\nn=1\n[b]\n[core]\nn=3\n'],
  ['ini', 'keeps comments and other sections', '[core]\nn = 1 # few\nq="a;b"\n[b]\nn=1\n', { n: '7' }, '[core]\nn = 7 # few\nq="a;b"\n[b]\nn=1\n'],
  ['ini', 'adds to the section in its style', '[core]\na = 1\n\n# next\n[b]\nz=1\n', { 'x.y': '2' }, '[core]\na = 1\nx.y = 2\n\n# next\n[b]\nz=1\n'],
  ['ini', 'creates the section', '[b]\nz=1', { a: '2' }, '[b]\nz=1\n\n[core]\na=2'],
  ['ini', 'fills an empty file', '', { a: '2' }, '[core]\na=2\n'],
  ['ini', 'keeps a byte-order mark and CRLF', '\ufeff[core]\r\na=1\r\n', { a: '2', b: '3' }, '\ufeff[core]\r\na=2\r\nb=3\r\n'],
  ['ini', 'quotes what would be a comment', '[core]\na=1\n', { a: 'x ; y' }, '[core]\na="x ; y"\n'],
  ['ini', 'fills an empty value before a comment', '[core]\na = ; none\n', { a: '1' }, '[core]\na = 1 ; none\n'],
  ['ini', 'finds a lower-cased key', '[core]\nmaxidle=1\n', { maxIdle: '2' }, '[core]\nmaxidle=2\n'],
  ['ini', 'keeps dash and underscore apart', '[core]\na-b=1\n', { a_b: '2' }, '[core]\na-b=1\na_b=2\n'],
  ['ini', 'removes every line of a key', '[core]\na=1\nb=2\na=3 ; x\n', { a: gone }, '[core]\nb=2\n'],
  ['wholeIni', 'reads the section from the key', '[a.b]\nx=1\n', { 'a.b.y': '2', top: '3' }, 'top=3\n[a.b]\nx=1\ny=2\n'],
  ['mysql', 'takes all spellings for one', '[mysqld]\nloose-Lock-wait=1\n', { lock_wait: '2' }, '[mysqld]\nloose-Lock-wait=2\n'],
  ['mysql', 'adds before an include', '[mysqld]\nskip-dns\n!include /x\n', { a: '1' }, '[mysqld]\nskip-dns\na=1\n!include /x\n'],
  ['mysql', 'gives a bare option a value', '[mysqld]\nlog-bin # on\n', { log_bin: 'b' }, '[mysqld]\nlog-bin=b # on\n'],
  ['mysql', 'quotes a hash and doubles a backslash', '[mysqld]\na=1#c\n', { a: 'p#"\\n' }, '[mysqld]\na="p#\\"\\\\n"#c\n'],
  ['mysql', 'takes a list for an accumulating key', '[mysqld]\nbinlog-do-db=a\nbinlog-do-db=b\nn=1\n', { binlog_do_db: ['b', 'c', 'd'] }, '[mysqld]\nbinlog-do-db=b\nbinlog-do-db=c\nbinlog_do_db=d\nn=1\n'],
  ['pgbouncer', 'never quotes', '[pgbouncer]\nq = a ; b\n', { q: 'c ; d' }, '[pgbouncer]\nq = c ; d\n'],
  ['properties', 'keeps case and references', 'tickTime=1\nd=${user.home}\n', { tickTime: '2' }, 'tickTime=2\nd=${user.home}\n'],
  ['properties', 'prefers the original to its twin', 'aB = 1\nab = 1\n', { aB: '2' }, 'aB = 2\nab = 1\n'],
  ['properties', 'removes a twin too', 'aB = 1\nab = 1\nc = 1\n', { aB: gone }, 'c = 1\n'],
  ['properties', 'replaces a continued value', 'a=1,\\\n  2\nb=3\n', { a: 'C:\\' }, 'a=C:\\\\\nb=3\n'],
  ['plus', 'minds case', 'a = 1\n', { A: '2' }, 'a = 1\nA = 2\n'],
  ['ultra', 'does not escape a flag', '--a=1', { '--b': 'x\\d' }, '--a=1\n--b=x\\d'],
  ['postgresql', 'keeps a trailing comment', 'Work_Mem = 4MB   # each\n', { work_mem: '8MB' }, 'Work_Mem = 8MB   # each\n'],
  ['postgresql', 'quotes text', 'a = 1\n', { a: "it's %m \\" }, "a = 'it''s %m \\\\'\n"],
  ['postgresql', "keeps the user's quotes single", 'a = 1\n', { a: "'x y'" }, "a = 'x y'\n"],
  ['postgresql', 'takes double quotes for text', "a = 'x'\n", { a: '"$user"' }, `a = '"$user"'\n`],
  ['postgresql', 'follows a file that quotes everything', "a = '1'\n", { a: '2', b: '3' }, "a = '2'\nb = '3'\n"],
  ['dotenv', 'keeps quotes and export', 'export A="x $B"\nexport C=1 # c\n', { C: '2', D: 'a b' }, 'export A="x $B"\nexport C=2 # c\nexport D="a b"\n'],
  ['dotenv', 'runs nothing in a shell', 'A=1\nB="1"\n', { A: '$(id)', B: '`id` $X' }, 'A=\'$(id)\'\nB="\\`id\\` \\$X"\n'],
  ['dotenv', 'keeps a reference that was there', 'A="1 $B"\n', { A: '2 $B' }, 'A="2 $B"\n'],
  ['redis', 'replaces every line of a directive', 'save 9 1\nhz 1\nsave 3 8\n', { save: '6 6' }, 'hz 1\nsave 6 6\n'],
  ['redis', 'picks a line by its words', 'save 9 1\nsave 3 8\n', { 'save 9': '2' }, 'save 9 2\nsave 3 8\n'],
  ['redis', 'adds beside its kin', 'user a on\nhz 1\n', { 'user b': 'off ~*' }, 'user a on\nuser b off ~*\nhz 1\n'],
  ['redis', 'keeps a password one word', 'hz 1\n', { requirepass: 'a b"', save: '' }, 'hz 1\nrequirepass "a b\\""\nsave ""\n'],
  ['redis', 'splits a value that replaces an empty one', 'save ""\n', { save: '6 1' }, 'save 6 1\n'],
  ['redis', 'removes a repeated directive', 'save 9 1\nhz 1\nSAVE 3 8\n', { save: gone }, 'hz 1\n'],
  ['yaml', 'keeps comments and quote style', "b:\n  z: 1 # z\n  a: 'x'\n", { 'b.z': 2, 'b.a': "it's" }, "b:\n  z: 2 # z\n  a: 'it''s'\n"],
  ['yaml', 'quotes text that would be something else', 'a: x\nb: x\nc: x\n', { a: 'on', b: '1:30', c: 'k: v' }, 'a: "on"\nb: "1:30"\nc: "k: v"\n'],
  ['yaml', 'creates parents at the right depth', 'a:\n    b: 1\n', { 'a.c.d': true, e: ['x'] }, 'a:\n    b: 1\n    c:\n        d: true\ne:\n    - x\n'],
  ['yaml', 'fills a key with no value', 'a: # none\nb:\n', { 'a.x': 1, b: 2 }, 'a: # none\n  x: 1\nb: 2\n'],
  ['yaml', 'follows flat keys', 'node.name: a\n', { 'node.role': 'b' }, 'node.name: a\nnode.role: b\n'],
  ['yaml', 'replaces lists and block text', 'a:\n- 1\n- 2\nb: |\n  x\n\nc: [1]\n', { a: [3], b: 'y', c: [] }, 'a:\n- 3\nb: "y"\n\nc: []\n'],
  ['yaml', 'leaves an emptied mapping a mapping', 'a:\n  b: 1 # b\nc: 1\n', { 'a.b': gone }, 'a: {}\nc: 1\n'],
  ['yaml', 'overrides a merged key', 'a: &a {x: 1}\nb:\n  <<: *a\n', { 'b.x': 2 }, 'a: &a {x: 1}\nb:\n  <<: *a\n  x: 2\n'],
  ['yaml', 'sets an object member by member', 'a:\n  x: 1 # x\n  z: 2\n', { a: { x: 1, w: 3 } }, 'a:\n  x: 1 # x\n  w: 3\n'],
  ['json', 'keeps every digit', '{ "n":1 }', { n: 18446744073709551614n }, '{ "n":18446744073709551614 }'],
  ['json', 'adds in the same layout', '{\n\t"a": 1\n}\n', { 'b.c': 'x' }, '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "x"\n\t}\n}\n'],
  ['json', 'removes with one comma', '{"a": 1, "b": 2, "c": 3, "a": 4}', { a: gone, c: gone }, '{"b": 2}'],
  ['json', 'treats __proto__ as a key', '{}', { '__proto__.x': 1 }, '{"__proto__": {"x": 1}}'],
  ['toml', 'keeps types, case and comments', '[db]\nmaxOpen = 1 # n\nf = 0.5\n', { 'db.maxOpen': 2, 'db.f': 1 }, '[db]\nmaxOpen = 2 # n\nf = 1.0\n'],
  ['toml', 'adds to tables, and new ones last', '[a]\nx = 1\n\n[b]\n', { 'a.y': 'q', 'c.d.e': 1, t: true }, 't = true\n\n[a]\nx = 1\ny = "q"\n\n[b]\n\n[c.d]\ne = 1\n'],
  ['toml', 'removes a table with its subtables', '[a]\nx = 1\n[b]\ny = 1\n[a.c]\nz = 1\n', { a: gone }, '[b]\ny = 1\n'],
  ['toml', 'replaces an array of tables', 'a = 1\n[[p]]\nid = 1\n[[p]]\nid = 2\n', { p: [{ id: 3 }] }, 'a = 1\np = [{ id = 3 }]\n'],
  ['xml', 'keeps attributes and comments', '<r><!-- c --><a k="v"> 1 </a></r>', { 'r.a': '2' }, '<r><!-- c --><a k="v"> 2 </a></r>'],
  ['xml', 'escapes markup', '<r><a k="v"/></r>', { 'r.a.#text': '<b>&', 'r.a.-k': '"' }, '<r><a k="&quot;">&lt;b&gt;&amp;</a></r>'],
  ['xml', 'adds indented elements', '<r>\n\t<a>😀</a>\n</r>\n', { 'r.b.c': '2' }, '<r>\n\t<a>😀</a>\n\t<b>\n\t\t<c>2</c>\n\t</b>\n</r>\n'],
  ['xml', 'replaces repeated elements', '<r>\n  <h>a</h>\n  <h>b</h>\n</r>', { 'r.h': ['c', 'd'] }, '<r>\n  <h>c</h>\n  <h>d</h>\n</r>'],
  ['xml', 'replaces CDATA', '<r><a><![CDATA[<x>]]></a></r>', { 'r.a': 'y' }, '<r><a>y</a></r>'],
  ['hcl', 'edits inside labelled blocks', 's "a" {\n  n = 1 # n\n}\n', { 's.a.n': 2, 's.a.m': 'x', 's.b.n': 3 }, 's "a" {\n  n = 2 # n\n  m = "x"\n}\ns "b" {\n  n = 3\n}\n'],
];

describe('editConfig', () => {
  it.each(EDITS)('%s %s', (kind, _, before, set, after) => {
    expect(edit(kind, before, set)).toBe(after);
  });

  it.each<[FileKind, string, Record<string, any>]>([
    ['postgresql', "a = 'on'\n", { a: 'on' }],
    ['postgresql', 'a = on\n', { a: "'on'" }],
    ['mysql', '[mysqld]\na="x"\n', { a: 'x' }],
    ['ini', '[core]\na=`"x;y"`\n', { a: 'x;y' }],
    ['redis', 'dir "/d"\nsave 9 1\nsave 3 8\n', { dir: '/d', save: '9 1 3 8' }],
    ['yaml', 'a: 0x10\nb: "1"\n', { a: 16, b: 1, c: gone }],
    ['toml', 'a = 1_000\n', { a: 1000 }],
  ])('%s leaves a value that is already there', (kind, text, set) => {
    expect(edit(kind, text, set)).toBe(text);
  });

  it.each<[FileKind, string, Record<string, any>, RegExp]>([
    ['ini', '[core]\nn=1\n', { n: '2\n[evil]' }, /^engine.ini: n: .*line break/],
    ['redis', 'hz 1\n', { 'hz\nport': '2' }, /line break/],
    ['ini', '[core]\n', { 'a=b': '1' }, /a=b: .*no way to write/],
    ['mysql', '[mysqld]\n', { '!include /etc/x': '' }, /no way to write/],
    ['mysql', '[mysqld]\nplugin-load-add=a\nplugin_load_add=b\n', { plugin_load_add: 'c' }, /ambiguous/],
    ['postgresql', "include 'a'\ninclude 'b'\n", { include: 'c' }, /ambiguous/],
    ['properties', '', { a: ['x'] }, /plain values/],
    ['yaml', 'a: &n 1\nb: *n\n', { a: 2 }, /would also change b/],
    ['yaml', 'a: {b: 1}\n', { a: 2 }, /a: it is a group/],
    ['json', '{"a": 1}', { 'a.b': 2 }, /a holds a value/],
    ['json', '{}', { a: 1, 'a.b': 2 }, /both a value and a group/],
    ['toml', '', { a: null }, /no null/],
    ['xml', '<r><h><p>1</p></h><h><p>2</p></h></r>', { 'r.h.p': '3' }, /r.h is a list/],
    ['xml', '<r/>', { 'r.a><b': '1' }, /not an XML name/],
    ['xml', '<r/>', { 'other.a': '1' }, /one root element/],
  ])('%s refuses %j, %j', (kind, text, set, message) => {
    expect(() => edit(kind, text, set)).toThrow(message);
    expect(() => edit(kind, text, set)).toThrow(InputError);
  });

  it("does not take every .cnf file for MySQL's", () => {
    const other = parseConfig({ name: 'gateway.cnf', format: 'ini', section: 'gateway' }, '[gateway]\na-b=x#y\n');
    expect([other.get('a_b'), other.get('a-b')?.text]).toEqual([undefined, 'x#y']);
  });
});

import { describe, expect, it } from 'vitest';
import { carryChanges, diffConfig, parseConfig, patchConfig, settingDigests } from '../../shared/config-files/index.ts';
import { FILES, type FileKind } from './files.ts';

function diff(kind: FileKind, before: string, after: string) {
  return diffConfig(FILES[kind], before, after).map(
    (change) =>
      `${change.outsideSection ? '(outside) ' : ''}${change.key}: ${change.before?.text} > ${change.after?.text}`,
  );
}

describe('parseConfig', () => {
  it('gives each setting its key, value, text and line', () => {
    const { settings } = parseConfig(FILES.yaml, '# c\na:\n  big: 18446744073709551615\n  on: yes\nl: [1, {b: x}]\n');
    expect(settings.map(({ key, value, text, line }) => [key, value, text, line])).toEqual([
      ['a.big', 18446744073709551615n, '18446744073709551615', 3],
      ['a.on', true, 'true', 4],
      ['l', [1, { b: 'x' }], '[1,{"b":"x"}]', 5],
    ]);
  });

  it('keys Redis lines by the words that tell them apart', () => {
    const text = 'sentinel down a 1\nsentinel down b 2\nhz 1\nhz 2\nsave 9 1\nsave 3 8\ninclude a\ninclude b\n';
    expect(parseConfig(FILES.redis, text).settings.map(({ key, text }) => `${key}=${text}`)).toEqual([
      'sentinel down a=1',
      'sentinel down b=2',
      'hz=2',
      'save=9 1 3 8',
      'include=["a","b"]',
    ]);
  });
});

describe('diffConfig', () => {
  it.each<[FileKind, string, string]>([
    ['ini', '# c\n[Core]\nzZ = 1 ; c\nm="a;b"\n', '[core]\nm=`"a;b"`\nzz=1\n'],
    ['properties', 'aB=1\nc=2\n', 'aB = 1\nc = 2\nab = 1\n'],
    ['properties', 'aB = 1\nab = 1\n', 'aB=1\n'],
    ['postgresql', "a = '1' # c\n", 'A = 1\n'],
    ['dotenv', 'export a="x y"\n', 'A=x y\n'],
    ['toml', "[Log]\nmaxAge = 1\nl = 'x'\n", 'log = { l = "x", maxage = 1 }\n'],
    ['hcl', 'a { bC = 1 }', '"a" = {\n  "bc" = 1\n}'],
    ['xml', '<r>\n <b>1</b><!-- c --><a/></r>', '<r><a></a><b>1</b></r>'],
  ])('sees no change in a reprinted %s file', (kind, before, after) => {
    expect(diff(kind, before, after)).toEqual([]);
  });

  it('reports other sections, directives and accumulating keys', () => {
    const before = '[mysqld]\na=1\nb=1\nplugin_load_add=x\nplugin_load_add=y\n[client]\np=1\n';
    const after = '[mysqld]\na=2\nplugin_load_add=y\n[client]\np=2\n!includedir /d\n';
    expect(diff('mysql', before, after)).toEqual([
      'a: 1 > 2',
      'plugin_load_add: ["x","y"] > y',
      '(outside) client.p: 1 > 2',
      '(outside) !includedir: undefined > /d',
      'b: 1 > undefined',
    ]);
  });

  it('reads through lower-case twins', () => {
    expect(diff('properties', 'aB=1\n', 'aB = 1\nab = 2\n')).toEqual(['aB: 1 > 2']);
    expect(diff('properties', 'aB = 1\nab = 1\n', 'aB = 2\nab = 1\n')).toEqual(['aB: 1 > 2']);
  });
});

describe('carryChanges', () => {
  // biome-ignore format: a table reads best with a row on each line
  it.each<[FileKind, string, string, string, string]>([
    ['mysql', '[mysqld]\npool=1G\nold=1\n', '[mysqld]\npool="2G"\nskip-dns\n[client]\np=1\n', '[mysqld]\npool = 1G # mine\nold=1\nhand = 1\n', '[mysqld]\npool = "2G" # mine\nhand = 1\nskip-dns\n\n[client]\np = 1\n'],
    ['mysql', '[mysqld]\nbinlog_do_db=a\nbinlog_do_db=b\n', '[mysqld]\nbinlog_do_db=b\nbinlog_do_db=c\n!include /x\n', '[mysqld]\nbinlog_do_db=a\nbinlog_do_db=b\nbinlog_do_db=hand\n', '[mysqld]\nbinlog_do_db=b\nbinlog_do_db=hand\nbinlog_do_db=c\n!include /x\n'],
    ['ini', '[core]\nmaxN=1\n', '[core]\nmaxN=2\n', '[core]\nmaxn=1\n', '[core]\nmaxn=2\n'],
    ['redis', 'save 6 6\n', 'save 9 1\nsave 3 8\n', 'save 6 6\nhz 2\n', 'save 9 1\nsave 3 8\nhz 2\n'],
    ['yaml', 'a: 1\nb: {c: 1}\n', "a: {x.y: '2'}\nb: 0.50\n", 'hand: 1 # c\na: 1\nb:\n  c: 1\n', "hand: 1 # c\na:\n  x.y: '2'\nb: 0.50\n"],
    ['toml', 'a = 1\n', 'a = 2_000\n[t]\nk = 1.0\n', 'a = 1 # c\n', 'a = 2_000 # c\n\n[t]\nk = 1.0\n'],
    ['xml', '<r><h>a</h></r>', '<r><h>a</h><h>b</h><p k="v"/></r>', '<r><h>a</h><z>1</z></r>', '<r><z>1</z><h>a</h><h>b</h><p k="v"></p></r>'],
  ])('merges three %s files', (kind, from, to, onto, merged) => {
    expect(carryChanges(FILES[kind], { from, to, onto })).toBe(merged);
  });

  it('carries only what is kept', () => {
    const versions = { from: 'a=1\nb=1\n', to: 'a=2\nb=2\n', onto: 'a=1\nb=5\n' };
    expect(carryChanges(FILES.plus, versions, ({ key }) => key !== 'b')).toBe('a=2\nb=5\n');
  });
});

it('patches only the section of an ini file', () => {
  const patched = patchConfig(FILES.ini, '[core]\na=1 ; c\n[b]\nx=1\n', '[core]\na=2\nn=3\n[b]\nx=2\n');
  expect(patched).toBe('[core]\na=2 ; c\nn=3\n[b]\nx=1\n');
});

describe('settingDigests', () => {
  it('keeps its stored form', () => {
    expect(settingDigests(FILES.mysql, '[mysqld]\nloose-Net-wait="5"\n[client]\np=1\n')).toMatchInlineSnapshot(`
      {
        "[client]p": "uj5lSlAB",
        "[mysqld]net_wait": "o68xgXc1",
      }
    `);
  });

  it('uses the ids of changes, whatever the spelling', () => {
    const [change] = diffConfig(FILES.toml, 'maxage = 1\n', '');
    expect(Object.keys(settingDigests(FILES.toml, 'maxAge = 1\n'))).toEqual([change?.id]);
    expect(settingDigests(FILES.toml, 'maxAge = 1\n')).not.toEqual(settingDigests(FILES.toml, 'maxAge = 2\n'));
  });
});

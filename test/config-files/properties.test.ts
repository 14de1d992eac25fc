import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { carryChanges, diffConfig, editConfig, parseConfig } from '../../shared/config-files/index.ts';
import { InputError } from '../../shared/data/errors.ts';
import { FILES, type FileKind, fill, SAMPLES } from './files.ts';

const RUNS = { seed: 20270102, numRuns: Number(process.env.PROPERTY_RUNS ?? 200) };
const PIECES = [
  ...'ab1 \t\n\r"\'`\\#;:=,.-!$&*<>[]{}|%@é😀',
  '${',
  '$(',
  ' #',
  ': ',
  '</a>',
  ']]>',
  'true',
  '\\n',
  '/*',
];
const pieces = (maxLength: number) => fc.array(fc.constantFrom(...PIECES), { maxLength }).map((all) => all.join(''));
const layouts = fc.constantFrom<(text: string) => string>(
  (text) => text,
  (text) => text.replaceAll('\n', '\r\n'),
  (text) => text.trimEnd(),
  (text) => `\ufeff${text}`,
);
/** Besides line breaks: values that a format with no escapes cannot always hold. */
const UNWRITABLE: Partial<Record<FileKind, RegExp>> = {
  ini: /'.*"|".*'/,
  wholeIni: /'.*"|".*'/,
  pgbouncer: /^[\s#;`]|\s$/,
  ultra: /^\s|\s$/,
};
const TREES = ['yaml', 'json', 'toml', 'xml', 'hcl'];

/** Undefined if the work was refused. Any other error is a fault. */
function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

describe.each(Object.keys(FILES) as FileKind[])('%s', (kind) => {
  const spec = FILES[kind];
  const { text, keys, fresh } = SAMPLES[kind];
  const anyKey = fc.constantFrom(...keys, ...fresh);
  const start = fill(text, [1, 2, 3]);
  const isTree = TREES.includes(kind);

  it('changes the bytes of the values and no others', () => {
    const numbers = fc.array(fc.nat(), { minLength: 3, maxLength: 3 });
    const property = fc.property(layouts, numbers, numbers, (layout, olds, news) => {
      const edits = keys.map((key, at) => ({ key, value: news[at] }));
      expect(editConfig(spec, layout(fill(text, olds)), edits)).toBe(layout(fill(text, news)));
    });
    fc.assert(property, RUNS);
  });

  it('keeps any text one value, reads it back, and sets it only once', () => {
    const values = fc.array(pieces(6), { minLength: 1, maxLength: 3 });
    const property = fc.property(layouts, anyKey, values, (layout, key, texts) => {
      let before = layout(start);
      for (const value of texts) {
        const after = unlessRefused(() => editConfig(spec, before, [{ key, value }]));
        if (after === undefined) {
          expect(!isTree && (/[\r\n]/.test(value) || !!UNWRITABLE[kind]?.test(value)), `refused ${value}`).toBe(true);
          continue;
        }
        const file = parseConfig(spec, after);
        // Line formats take the quotes that a user typed as quotes.
        const isQuoting = !isTree && (kind === 'redis' ? /["'\s]/.test(value) : /^(["']).*\1$/.test(value));
        if (!isQuoting) expect(file.get(key)?.text).toBe(value);
        const others = diffConfig(spec, before, after).filter(
          (change) => file.identity(change.key) !== file.identity(key),
        );
        expect(others.filter((change) => !key.startsWith(`${change.key}.`))).toEqual([]);
        expect(editConfig(spec, after, [{ key, value }])).toBe(after);
        before = after;
      }
    });
    fc.assert(property, RUNS);
  });

  it('applies a batch of settings and removals, which can be carried back', () => {
    const edits = fc.array(
      fc.record({ key: anyKey, value: fc.option(fc.integer({ min: 10, max: 99 }), { nil: undefined }) }),
    );
    const property = fc.property(layouts, edits, (layout, batch) => {
      const before = layout(start);
      const after = editConfig(spec, before, batch);
      const last = new Map(batch.map(({ key, value }) => [key, value]));
      for (const [key, value] of last) {
        // An attribute goes with its element.
        if (kind === 'xml' && key === 'r.a.-mode' && value !== undefined) continue;
        expect(parseConfig(spec, after).get(key)?.text || undefined).toBe(value?.toString());
      }
      const restored = carryChanges(spec, { from: after, to: before, onto: after });
      expect(diffConfig(spec, before, restored)).toEqual([]);
    });
    fc.assert(property, RUNS);
  });

  it('reads or refuses a damaged file, and edits it safely or not at all', () => {
    const damage = fc.array(fc.tuple(fc.nat(start.length), fc.nat(4), pieces(3)), { maxLength: 4 });
    const property = fc.property(damage, anyKey, fc.boolean(), (cuts, key, removes) => {
      const damaged = cuts.reduce(
        (now, [at, length, added]) => now.slice(0, at) + added + now.slice(at + length),
        start,
      );
      const after = unlessRefused(() => editConfig(spec, damaged, [{ key, value: removes ? undefined : 77 }]));
      if (after === undefined) return;
      const file = parseConfig(spec, after);
      expect(file.get(key)?.text).toBe(removes ? undefined : '77');
      if (isTree || kind === 'redis' || kind === 'wholeIni') return;
      const changed = diffConfig(spec, damaged, after).map((change) => file.identity(change.key));
      expect(changed.filter((each) => each !== file.identity(key))).toEqual([]);
    });
    fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns * 3 });
  });
});

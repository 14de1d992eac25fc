/** Seeded random CUE programs, in the part of the language on which CUE's versions agree. */

export function randomSource(seed: number): () => number {
  let state = seed >>> 0;
  return () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

type Type = 'int' | 'string' | 'bool' | 'list' | 'struct';
/** The references in reach, by the type that they most likely have. */
type Names = { name: string; type: Type }[];

export const IMPORTS = ['list', 'math', 'strconv', 'strings'];
const TYPES: Type[] = ['int', 'int', 'string', 'bool', 'list', 'struct', 'struct'];
/** A label always has one type, so that most programs get past the first unification. */
const LABELS: [string, Type][] = [
  ['a', 'int'],
  ['b', 'int'],
  ['s', 'string'],
  ['t', 'bool'],
  ['l', 'list'],
  ['m', 'struct'],
];

export function generateProgram(seed: number): string {
  const random = randomSource(seed);
  const pick = <T>(choices: readonly T[]): T => choices[Math.floor(random() * choices.length)]!;
  const oneOf = (...makers: (() => string)[]) => pick(makers)();
  const some = <T>(least: number, most: number, make: () => T) =>
    Array.from({ length: least + Math.floor(random() * (most - least + 1)) }, make);
  let counter = 0;

  const atom = (type: Type): string =>
    pick(
      {
        int: ['0', '1', '1', '2', '3', '-2'],
        string: ['"a"', '"b"', '"ab"', '""'],
        bool: ['true', 'false'],
        list: ['[]', '[1]', '[1, 2]', '[3, 1, 2]'],
        struct: ['{}', '{a: 1}', '{b: 2}'],
      }[type],
    );

  const constraint = (type: Type): string =>
    pick(
      {
        int: ['int', 'int', 'number', '>0', '<3', '>=1', '!=2', 'uint8', '_'],
        string: ['string', 'string', '=~"^a"', '!~"b$"', '!=""', 'strings.MaxRunes(1)'],
        bool: ['bool', '_'],
        list: ['[...int]', '[...>0]', '[...]', '[...(*1 | int)]'],
        struct: ['{...}', '{[=~"^[ab]"]: int}', '{a?: >0}', '{s?: string}', '{a: *1 | int}'],
      }[type],
    );

  function reference(type: Type, names: Names): string {
    const direct = names.filter((one) => one.type === type);
    const structs = names.filter((one) => one.type === 'struct');
    if (structs.length > 0 && random() < 0.12)
      return `${pick(structs).name}.${pick(LABELS.filter(([, of]) => of === type))[0]}`;
    return direct.length > 0 ? pick(direct).name : atom(type);
  }

  function value(type: Type, names: Names, depth: number): string {
    if (depth <= 0) return random() < 0.5 ? atom(type) : reference(type, names);
    const inner = (of = type) => value(of, names, depth - 1);
    const roll = random();
    if (roll < 0.12) return `(${inner()} & ${constraint(type)})`;
    if (roll < 0.17) return `(${inner()} & ${inner()})`;
    if (roll < 0.32) {
      // CUE's versions differ on defaults inside alternatives, and on alternatives that differ only in their rules.
      const alternatives = some(2, 3, () => (random() < 0.4 ? constraint(type) : inner())).map((text) =>
        /\||\.\.\.|\[=~|^_$/.test(text) ? atom(type) : text,
      );
      const marked = Math.floor(random() * 1.2 * alternatives.length);
      return `(${alternatives.map((text, at) => (at === marked ? `*${text}` : text)).join(' | ')})`;
    }
    if (roll < 0.45) return reference(type, names);
    return computed(type, names, depth, inner);
  }

  function computed(type: Type, names: Names, depth: number, inner: (of?: Type) => string): string {
    switch (type) {
      case 'int':
        return oneOf(
          () => `(${inner()} ${pick(['+', '-', '*'])} ${inner()})`,
          () => `${pick(['div', 'mod', 'quo', 'rem'])}(${inner()}, ${inner()})`,
          () => `len(${inner(pick(['string', 'list'] as const))})`,
          () => `${reference('list', names)}[0]`,
          () => `list.Sum(${inner('list')})`,
          () => `math.${pick(['Floor', 'Ceil', 'Round', 'Trunc'])}(${inner()} / ${pick(['2', '3', '0.4'])})`,
        );
      case 'string':
        return oneOf(
          () => `(${inner()} + ${inner()})`,
          () => `"\\(${inner(pick(['int', 'string', 'bool'] as const))})a"`,
          () => `strings.Replace(${inner()}, ${inner()}, "b", ${inner('int')})`,
          () => `strconv.FormatInt(${inner('int')}, 2)`,
        );
      case 'bool':
        return oneOf(
          () => `(${inner('int')} ${pick(['<', '<=', '==', '!=', '>'])} ${inner('int')})`,
          () => `(${inner('string')} ${pick(['<', '==', '=~'])} ${inner('string')})`,
          () => `(${inner()} ${pick(['&&', '||'])} ${inner()})`,
          () => `(!${inner()})`,
          () => `(${reference(pick(TYPES), names)} ${pick(['==', '!='])} _|_)`,
        );
      case 'list':
        return oneOf(
          () => `[${some(0, 3, () => inner('int')).join(', ')}]`,
          () => `[${comprehension(names, depth, (within) => value('int', within, depth - 1))}]`,
          () => `list.Concat([${inner()}, ${inner()}])`,
          () => `list.Sort(${inner()}, list.Descending)`,
        );
      default:
        return `{${declarations(names, depth - 1).join(', ')}}`;
    }
  }

  function comprehension(names: Names, depth: number, body: (names: Names, key?: string) => string): string {
    if (random() < 0.5) return `if ${value('bool', names, depth - 1)} {${body(names)}}`;
    const [key, item] = [`k${counter++}`, `v${counter++}`];
    const within: Names = [...names, { name: key, type: 'int' }, { name: item, type: 'int' }];
    const filter = random() < 0.3 ? ` if ${value('bool', within, 1)}` : '';
    return `for ${key}, ${item} in ${value('list', names, depth - 1)}${filter} {${body(within, key)}}`;
  }

  /** A field refers only to labels before its own in LABELS, so no value depends on itself. */
  function declarations(outer: Names, depth: number): string[] {
    const labels = LABELS.filter(() => random() < 0.35);
    const field = ([label, type]: [string, Type], names: Names) => {
      const text = random() < 0.1 ? constraint(type) : value(type, names, depth);
      return `${label}${random() < 0.1 ? '?' : ''}: ${text}`;
    };
    const global = outer.filter(({ name }) => name.length > 1);
    const lines = labels.map((label, at) =>
      field(label, [...global, ...labels.slice(0, at).map(([name, type]) => ({ name, type }))]),
    );
    if (random() < 0.3) {
      const body = (names: Names, key?: string) =>
        key ? `"x\\(${key})": ${value('int', names, depth)}` : field(pick(LABELS), names);
      lines.push(comprehension(global, depth, body));
    }
    if (random() < 0.15) lines.push(reference('struct', global));
    if (random() < 0.08) lines.push(`("y" + ${value('string', global, 0)}): ${atom('int')}`);
    if (random() < 0.08) lines.push(`[=~"^[abx]"]: ${constraint('int')}`);
    lines.sort(() => random() - 0.5);
    return random() < 0.08 ? [...lines, '...'] : lines;
  }

  const names: Names = [];
  const lines = some(2, 4, () => {
    const type = pick(TYPES);
    const name = `${pick(type === 'struct' ? ['f', '#D', '#D', '_h'] : ['f', 'f', 'f', '_h'])}${counter++}`;
    const parts = some(
      1,
      random() < 0.35 ? 2 : 1,
      () => `${name}: ${value(type, names, 1 + Math.floor(random() * 2))}`,
    );
    names.push({ name, type });
    return parts;
  }).flat();
  if (random() < 0.6) lines.push(`out: ${reference('struct', names)} & ${value('struct', names, 1)}`);
  return lines.sort(() => random() - 0.5).join('\n');
}

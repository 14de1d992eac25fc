import { describe, expect, it } from 'vitest';
import { InputError } from '../../shared/data/errors.ts';
import { compareVersions, formatVersion, parseConstraint, parseVersion } from '../../shared/data/versions.ts';

const version = (text: string) => parseVersion(text)!;

describe('versions', () => {
  it.each([
    ['v1', '1.0.0'],
    ['8.04', '8.4.0'],
    ['v1.28.3-eks-1+k3s.1', '1.28.3-eks-1+k3s.1'],
    ['18446744073709551615', '18446744073709551615.0.0'],
  ])('reads %s as %s', (text, full) => expect(formatVersion(version(text))).toBe(full));

  it.each(['', 'latest', '1.2.3.4', ' 1.2', '1.2\n', '1.x', '1.0.0-01', '1.0.0-', '18446744073709551616'])(
    'does not read %j',
    (text) => expect(parseVersion(text)).toBeUndefined(),
  );

  it('orders by number, then prerelease, ignoring metadata', () => {
    const ordered = ['1-2', '1-10', '1-alpha', '1-alpha.1', '1-alpha.beta', '1-rc', '1', '1.0.1', '1.9', '1.10', '2'];
    for (const [at, left] of ordered.entries()) {
      expect(ordered.map((right) => compareVersions(version(left), version(right)))).toEqual(
        ordered.map((_, other) => Math.sign(at - other)),
      );
    }
    expect(compareVersions(version('1+a'), version('1+b'))).toBe(0);
  });
});

describe('ranges', () => {
  it.each([
    ['>= 2.3.3, < 3', '2.3.3 2.9', '2.3.2 3.0.0 2.5.0-rc'],
    ['1.x || 3', '1.9 3.1', '2.0'],
    ['2.0 - 2.4', '2.0.0 2.4.9', '1.9 2.5'],
    ['*', '0.0.0 9.9', '1.0.0-rc'],
    ['~2.3.1', '2.3.9', '2.3.0 2.4'],
    ['^1.2', '1.9', '1.1 2'],
    ['^0.2.0', '0.2.5', '0.3.0'],
    ['^0.0.3', '0.0.3', '0.0.4'],
    ['<=1.22', 'v1.22.5', '1.23'],
    ['>1.22', '1.23', '1.22.5'],
    ['!=2.3', '2.4', '2.3.4'],
    ['!=2.3.4', '2.3.4-rc', '2.3.4+build'],
    ['>=1.19-0', '1.21.9-eks-1', '1.18.0-eks-1'],
  ])('%s allows %s but not %s', (range, allowed, refused) => {
    const candidates = `${allowed} ${refused}`.split(' ');
    expect(
      candidates
        .map(version)
        .filter(parseConstraint(range))
        .map(({ original }) => original),
    ).toEqual(allowed.split(' '));
  });

  it.each(['', 'new', '>=', '1 ||', '>1,', '>1<2', '1.2.3.4', '1 '.repeat(1000)])('refuses the range %#', (range) => {
    expect(() => parseConstraint(range)).toThrow(InputError);
  });
});

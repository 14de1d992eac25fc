import { Decimal } from '../decimal.ts';
import { unsupported } from '../errors.ts';
import { showAtom } from '../eval/atoms.ts';
import { anInteger, aString, constant, fn, type Library, refuse, validator } from './define.ts';

const SECOND = 10n ** 9n;
const UNITS = { ns: 1n, us: 1000n, µs: 1000n, μs: 1000n, ms: 10n ** 6n, s: SECOND, m: 60n * SECOND, h: 3600n * SECOND };
const LAYOUTS = {
  RFC3339: '2006-01-02T15:04:05Z07:00',
  RFC3339Nano: '2006-01-02T15:04:05.999999999Z07:00',
  RFC3339Date: '2006-01-02',
};
const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)T((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

function parseDuration(text: string): bigint {
  const invalid = () => refuse(`${showAtom(text)} is not a duration such as "1h30m"`);
  const body = text.replace(/^[+-]/, '');
  let total = 0n;
  const rest = body.replace(
    /([\d.]+)(ns|us|\u00b5s|\u03bcs|ms|s|m|h)/gy,
    (_, amount: string, unit: keyof typeof UNITS) => {
      const { coefficient, exponent } = Decimal.parse(amount) ?? invalid();
      total += new Decimal(coefficient * UNITS[unit], exponent).toInteger('down');
      return '';
    },
  );
  if (body !== '0' && (rest !== '' || body === '')) invalid();
  if (text[0] === '-') total = -total;
  return BigInt.asIntN(64, total) === total ? total : invalid();
}

function inUnits(nanoseconds: bigint, unit: bigint): string {
  const fraction = `${unit + (nanoseconds % unit)}`.slice(1).replace(/0+$/, '');
  return `${nanoseconds / unit}${fraction && `.${fraction}`}`;
}

function formatDuration(duration: bigint): string {
  if (duration < 0n) return `-${formatDuration(-duration)}`;
  if (duration > 0n && duration < SECOND) {
    const unit = duration < UNITS.us ? 'ns' : duration < UNITS.ms ? 'µs' : 'ms';
    return inUnits(duration, UNITS[unit]) + unit;
  }
  const hours = duration >= UNITS.h ? `${duration / UNITS.h}h` : '';
  const minutes = duration >= UNITS.m ? `${(duration % UNITS.h) / UNITS.m}m` : '';
  return `${hours}${minutes}${inUnits(duration % UNITS.m, SECOND)}s`;
}

/** Nanoseconds since 1970. */
function parseTime(layout: string, text: string): bigint {
  if (!Object.values(LAYOUTS).includes(layout)) throw unsupported('time layouts other than RFC 3339');
  const [, date, clock, fraction = '', zone] =
    TIMESTAMP.exec(layout === LAYOUTS.RFC3339Date ? `${text}T00:00:00Z` : text) ?? [];
  const milliseconds = Date.parse(`${date}T${clock}${zone}`);
  if (Number.isNaN(milliseconds) || !new Date(`${date}`).toISOString().startsWith(`${date}`))
    refuse(`${showAtom(text)} is not a time such as "${layout}"`);
  return BigInt(milliseconds) * UNITS.ms + BigInt(fraction.slice(0, 9).padEnd(9, '0'));
}

function formatTime(nanoseconds: bigint): string {
  const fraction = ((nanoseconds % SECOND) + SECOND) % SECOND;
  const whole = new Date(Number((nanoseconds - fraction) / UNITS.ms)).toJSON();
  if (!/^\d{4}-/.test(whole)) refuse('the time is out of range');
  return `${whole.slice(0, 19)}${inUnits(fraction, SECOND).slice(1)}Z`;
}

export function time(): Library {
  const constants = {
    ...LAYOUTS,
    Nanosecond: UNITS.ns,
    Microsecond: UNITS.us,
    Millisecond: UNITS.ms,
    Second: SECOND,
    Minute: UNITS.m,
    Hour: UNITS.h,
  };
  return {
    ...Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, constant(() => value)])),
    Duration: validator([aString], (text) => parseDuration(text) !== undefined),
    Format: validator([aString, aString], (text, layout) => parseTime(layout, text) !== undefined),
    FormatDuration: fn([anInteger], formatDuration),
    Parse: fn([aString, aString], (layout, text) => formatTime(parseTime(layout, text))),
    ParseDuration: fn([aString], parseDuration),
    Time: validator([aString], (text) => parseTime(LAYOUTS.RFC3339, text) !== undefined),
    Unix: fn([anInteger, anInteger], (seconds, nanoseconds) => formatTime(seconds * SECOND + nanoseconds)),
  };
}

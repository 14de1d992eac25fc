import { InputError, UnsupportedError } from '../../data/errors.ts';
import { spend } from '../limits.ts';
import { MILLISECOND, SECOND } from './durations.ts';

// A Go layout shows how one reference time is written: Mon Jan 2 15:04:05 MST 2006.

export interface Moment {
  /** Nanoseconds since 1970. */
  epoch: bigint;
  /** Seconds east of UTC. */
  offset: number;
  /** The zone's abbreviation, or undefined if it has one that is not known. */
  zone: string | undefined;
}

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const ELEMENT =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|0[1-6]|15|__2|_2(?!006)|[1-5]|PM|pm|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\d))/;
const MILLISECONDS_PER_DAY = 86_400_000;

const padded = (number: number, width = 2, fill = '0') => String(number).padStart(width, fill);

/** Literal text at even places, and elements at odd ones. */
function partsOf(layout: string): string[] {
  spend(20 + 10 * layout.length);
  return layout.split(ELEMENT);
}

export function nanosecondOf({ epoch }: Moment): bigint {
  return ((epoch % SECOND) + SECOND) % SECOND;
}

/** A date whose UTC fields are what a clock in the moment's zone shows. */
export function wallClock(moment: Moment): Date {
  const date = new Date(Number((moment.epoch - nanosecondOf(moment)) / MILLISECOND) + moment.offset * 1000);
  if (Number.isNaN(date.getTime())) throw new InputError('the time is out of range');
  return date;
}

export function formatMoment(moment: Moment, layout: string): string {
  const date = wallClock(moment);
  return partsOf(layout)
    .map((part, at) => (at % 2 === 1 ? formatElement(part, moment, date) : part))
    .join('');
}

function formatElement(element: string, moment: Moment, date: Date): string {
  if (/^[-Z]/.test(element)) return formatOffset(element, moment.offset);
  if (/^[.,]/.test(element)) {
    const fraction = element.charAt(0) + padded(Number(nanosecondOf(moment)), 9).slice(0, element.length - 1);
    return element.endsWith('9') ? fraction.replace(/[.,]?0*$/, '') : fraction;
  }
  if (element === 'MST') {
    if (moment.zone === undefined) throw new UnsupportedError('zone names are not available; use the offset, -0700');
    return moment.zone || formatOffset('-0700', moment.offset);
  }
  const length = element.length === 3 ? 3 : undefined;
  if (element.startsWith('Jan')) return MONTHS[date.getUTCMonth()]?.slice(0, length) ?? '';
  if (element.startsWith('Mon')) return DAYS[date.getUTCDay()]?.slice(0, length) ?? '';
  if (/pm/i.test(element)) return date.getUTCHours() < 12 ? element.replace('P', 'A').replace('p', 'a') : element;
  return padded(numberFor(element, date), element.length, element.startsWith('_') ? ' ' : '0');
}

function numberFor(element: string, date: Date): number {
  if (element === '2006') return date.getUTCFullYear();
  if (element === '15') return date.getUTCHours();
  if (element.length === 3) return (date.getTime() - new Date(date).setUTCMonth(0, 0)) / MILLISECONDS_PER_DAY;
  const fields = [date.getUTCMonth() + 1, date.getUTCDate(), date.getUTCHours() % 12 || 12, date.getUTCMinutes()];
  return [...fields, date.getUTCSeconds(), date.getUTCFullYear() % 100][Number(element.at(-1)) - 1] ?? 0;
}

function formatOffset(element: string, offset: number): string {
  if (offset === 0 && element.startsWith('Z')) return 'Z';
  const seconds = Math.abs(offset);
  const fields = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return (offset < 0 ? '-' : '+') + element.slice(1).replace(/\d\d/g, () => padded(fields.shift() ?? 0));
}

/** The field that an element fills, and the text that it takes. */
function syntaxOf(element: string): [field: string, pattern: string] {
  if (/^[-Z]/.test(element)) {
    return ['offset', `${element.startsWith('Z') ? 'Z|' : ''}[+-]${element.slice(1).replace(/\d/g, '\\d')}`];
  }
  if (/^[.,]/.test(element))
    return ['fraction', element.endsWith('9') ? '([.,]\\d+)?' : `[.,]\\d{${element.length - 1}}`];
  const names = (all: string[]) => all.map((name) => (element.length === 3 ? name.slice(0, 3) : name)).join('|');
  if (element.startsWith('Jan')) return ['monthName', names(MONTHS)];
  if (element.startsWith('Mon')) return ['weekday', names(DAYS)];
  if (element === 'MST') return ['zone', 'UTC|[A-Z]{2,4}T'];
  if (/pm/i.test(element)) return ['half', '[AP]M'];
  if (element === '2006') return ['year', '\\d{4}'];
  if (element === '15') return ['hour', '\\d\\d?'];
  if (element.length === 3) throw new UnsupportedError('reading the day of the year is not available');
  const field = ['month', 'day', 'shortHour', 'minute', 'second', 'shortYear'][Number(element.at(-1)) - 1] ?? '';
  return [field, element.startsWith('0') ? '\\d\\d' : `${element === '_2' ? ' ?' : ''}\\d\\d?`];
}

function readFields(layout: string, text: string): Record<string, string> | undefined {
  const parts = partsOf(layout);
  const fields: Record<string, string> = {};
  let read = 0;
  const take = (pattern: string) => {
    const found = new RegExp(`^(?:${pattern})`, 'i').exec(text.slice(read))?.[0];
    read += found?.length ?? 0;
    return found;
  };
  for (const [at, part] of parts.entries()) {
    const [field, pattern] = at % 2 === 1 ? syntaxOf(part) : ['', part.replace(/[^\w ]/g, '\\$&').replace(/ +/g, ' +')];
    const found = take(pattern);
    if (found === undefined) return undefined;
    fields[field] = found;
    // Go takes a fraction after the seconds even if the layout shows none.
    if (field === 'second' && !/^[.,]/.test(parts[at + 2] ?? '')) fields.fraction = take('[.,]\\d+') ?? '';
  }
  return read === text.length ? fields : undefined;
}

/** Go's `time.Parse`, with undefined for text that does not fit the layout. */
export function parseMoment(layout: string, text: string): Moment | undefined {
  const fields = readFields(layout, text);
  if (!fields || Number(fields.shortHour) > 12) return undefined;
  const {
    shortYear,
    monthName,
    half,
    fraction = '',
    day = 1,
    shortHour = 0,
    hour = shortHour,
    minute = 0,
    second = 0,
  } = fields;
  const year = shortYear ? Number(shortYear) + (shortYear < '69' ? 2000 : 1900) : Number(fields.year ?? 0);
  const named = monthName && MONTHS.findIndex((name) => name.toLowerCase().startsWith(monthName.toLowerCase())) + 1;
  const month = Number(named ?? fields.month ?? 1) - 1;
  const hours = half && Number(hour) <= 12 ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const date = new Date(0);
  date.setUTCFullYear(year, month, Number(day));
  if (date.getUTCMonth() !== month || hours > 23 || Number(minute) > 59 || Number(second) > 59) return undefined;
  const offset = parseOffset(fields.offset ?? '');
  const milliseconds = date.setUTCHours(hours, Number(minute), Number(second) - offset);
  const epoch = BigInt(milliseconds) * MILLISECOND + BigInt(fraction.slice(1, 10).padEnd(9, '0'));
  return { epoch, offset, zone: fields.zone ?? (offset === 0 ? 'UTC' : '') };
}

/** Seconds east of UTC, from text such as `+05:30`. */
export function parseOffset(text: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
  return (text.includes('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
}

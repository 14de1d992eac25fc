import { InputError } from '../../data/errors.ts';
import { own } from '../../data/json.ts';
import { wrongType } from '../arguments.ts';
import { builtin, type RenderContext, type TemplateFunction, type TemplateFunctions } from '../functions.ts';
import { spend } from '../limits.ts';
import { int, integerOf, Struct, type Value } from '../values.ts';
import { parseDecimal } from './casts.ts';
import { formatRoughly, formatSeconds, MILLISECOND, parseDuration, SECOND } from './durations.ts';
import { formatMoment, type Moment, nanosecondOf, parseMoment, parseOffset, wallClock } from './time-layout.ts';

const inUtc = (epoch: bigint): Moment => ({ epoch, offset: 0, zone: 'UTC' });
/** The first moment of the year 1, which Go gives for text that it cannot read. */
const ZERO_TIME = inUtc(-62_135_596_800n * SECOND);
const STEPS_PER_ZONE_LOOKUP = 2000;

class Time extends Struct {
  readonly type = 'time.Time';
  readonly moment: Moment;

  constructor(moment: Moment) {
    super();
    this.moment = moment;
  }

  get seconds(): bigint {
    return (this.moment.epoch - nanosecondOf(this.moment)) / SECOND;
  }

  method(name: string): TemplateFunction | undefined {
    const { moment } = this;
    const { epoch } = moment;
    if (name === 'Format') return builtin(['string'], (layout) => formatMoment(moment, layout));
    if (name === 'Before') return builtin(['any'], (other) => epoch < expectTime(other).moment.epoch);
    if (name === 'After') return builtin(['any'], (other) => epoch > expectTime(other).moment.epoch);
    if (name === 'Equal') return builtin(['any'], (other) => epoch === expectTime(other).moment.epoch);
    const getters: Record<string, () => Value> = {
      Unix: () => this.seconds,
      UnixMilli: () => this.seconds * 1000n + nanosecondOf(moment) / MILLISECOND,
      UnixNano: () => BigInt.asIntN(64, epoch),
      UTC: () => new Time(inUtc(epoch)),
      IsZero: () => epoch === ZERO_TIME.epoch,
      String: () => this.toString(),
      Year: () => int(wallClock(moment).getUTCFullYear()),
      Day: () => int(wallClock(moment).getUTCDate()),
      Hour: () => int(wallClock(moment).getUTCHours()),
      Minute: () => int(wallClock(moment).getUTCMinutes()),
      Second: () => int(wallClock(moment).getUTCSeconds()),
    };
    const getter = own(getters, name);
    return getter && builtin([], getter);
  }

  toString(): string {
    return formatMoment(this.moment, '2006-01-02 15:04:05.999999999 -0700 MST');
  }

  toJSON(): string {
    return formatMoment(this.moment, '2006-01-02T15:04:05.999999999Z07:00');
  }
}

function expectTime(value: Value): Time {
  if (value instanceof Time) return value;
  throw wrongType('time.Time', value);
}

function clock(context: RenderContext): bigint {
  return BigInt(context.now().getTime()) * MILLISECOND;
}

/** Sprig takes a time or whole seconds since 1970, and reads the clock for anything else. */
function epochOf(context: RenderContext, value: Value): bigint {
  if (value instanceof Time) return value.moment.epoch;
  const seconds = integerOf(value);
  return seconds === undefined ? clock(context) : seconds * SECOND;
}

/** The local zone is UTC wherever Sluice runs, and so is a zone that does not exist. */
function inZone(epoch: bigint, timeZone: string): Moment {
  if (['', 'Local', 'UTC'].includes(timeZone)) return inUtc(epoch);
  spend(STEPS_PER_ZONE_LOOKUP);
  const date = wallClock(inUtc(epoch));
  try {
    const parts = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).formatToParts(date);
    return {
      epoch,
      offset: parseOffset(parts.find(({ type }) => type === 'timeZoneName')?.value ?? ''),
      zone: undefined,
    };
  } catch (error) {
    if (error instanceof RangeError) return inUtc(epoch);
    throw error;
  }
}

function formatDate(context: RenderContext, layout: string, value: Value, zone = 'UTC'): string {
  return formatMoment(inZone(epochOf(context, value), zone), layout);
}

function shift(value: Value, duration: bigint | undefined): Time {
  if (duration === undefined) throw new InputError('invalid duration; expected a form like "-1h30m"');
  const { moment } = expectTime(value);
  return new Time({ ...moment, epoch: moment.epoch + duration });
}

function roundDuration(context: RenderContext, value: Value): string {
  if (value instanceof Time) return formatRoughly(clock(context) - value.moment.epoch);
  const duration = typeof value === 'string' ? parseDuration(value) : value;
  return formatRoughly(typeof duration === 'bigint' ? duration : 0n);
}

const dateInZone = builtin(['context', 'string', 'any', 'string'], formatDate);
const dateModify = builtin(['string', 'any'], (text, time) => shift(time, parseDuration(text) ?? 0n));
const mustDateModify = builtin(['string', 'any'], (text, time) => shift(time, parseDuration(text)));

export const TIME_FUNCTIONS: TemplateFunctions = {
  now: builtin(['context'], (context) => new Time(inUtc(clock(context)))),
  date: builtin(['context', 'string', 'any'], formatDate),
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: builtin(['context', 'any'], (context, time) => formatDate(context, '2006-01-02', time)),
  htmlDateInZone: builtin(['context', 'any', 'string'], (context, time, zone) =>
    formatDate(context, '2006-01-02', time, zone),
  ),
  dateModify,
  date_modify: dateModify,
  mustDateModify,
  must_date_modify: mustDateModify,
  toDate: builtin(['string', 'string'], (layout, text) => new Time(parseMoment(layout, text) ?? ZERO_TIME)),
  mustToDate: builtin(['string', 'string'], (layout, text) => {
    const moment = parseMoment(layout, text);
    if (!moment) throw new InputError('the text is not a time in that layout');
    return new Time(moment);
  }),
  unixEpoch: builtin(['any'], (time) => String(expectTime(time).seconds)),
  ago: builtin(['context', 'any'], (context, time) => {
    const elapsed = clock(context) - epochOf(context, time);
    return formatSeconds((elapsed + (elapsed < 0n ? -SECOND : SECOND) / 2n) / SECOND);
  }),
  duration: builtin(['any'], (value) => {
    const seconds = typeof value === 'string' ? parseDecimal(value) : value;
    return formatSeconds(typeof seconds === 'bigint' ? seconds : 0n);
  }),
  durationRound: builtin(['context', 'any'], roundDuration),
};

import { styleText } from 'node:util';
import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import * as z from 'zod';
import { defineSettings, type Environment } from '../pipeline/settings.ts';

const logSettings = defineSettings({
  SLUICE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  SLUICE_LOG_FORMAT: z.enum(['json', 'text']).optional(),
});

const COLOURS = { debug: 'gray', info: 'green', warn: 'yellow', error: 'red' } as const;

interface Entry extends Record<string, unknown> {
  time: string;
  level: keyof typeof COLOURS;
  message?: string;
}

let threshold = 'info';
let format = 'json';
let logger: Logger | undefined;

/** Put off until the first line, so that a cold start sends its first request without waiting for pino to load. */
function openLogger(): Logger {
  // Synchronous, since Lambda freezes the process as soon as a handler returns.
  const standardError = destination({ dest: 2, sync: true });
  return pino(
    {
      level: threshold,
      base: null,
      messageKey: 'message',
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: (line) => standardError.write(format === 'json' ? line : readable(JSON.parse(line))) },
  );
}

const writing = (level: Entry['level']) => (fields: object | string, message?: string) => {
  logger ??= openLogger();
  logger[level](fields, message);
};

/** `log.warn({ resource, reason }, 'Watch restarted')`. Fields name things and never hold values from Secrets. */
export const log = { debug: writing('debug'), info: writing('info'), warn: writing('warn'), error: writing('error') };

export function configureLog(environment: Environment): void {
  const settings = logSettings(environment);
  threshold = settings.SLUICE_LOG_LEVEL;
  logger = undefined;
  format = settings.SLUICE_LOG_FORMAT ?? (process.stderr.isTTY ? 'text' : 'json');
}

function readable({ time, level, message = '', ...fields }: Entry): string {
  const paint = (colour: (typeof COLOURS)[Entry['level']], text: string) =>
    process.stderr.isTTY && process.stderr.hasColors() ? styleText(colour, text) : text;
  const pairs = Object.entries(fields).map(([name, value]) => {
    const plain = typeof value === 'string' && /^[!#-~]+$/.test(value);
    return `${paint('gray', `${name}=`)}${plain ? value : JSON.stringify(value)}`;
  });
  const clock = new Date(time).toTimeString().slice(0, 8);
  return `${[paint('gray', clock), paint(COLOURS[level], level.toUpperCase().padEnd(5)), message, ...pairs].join(' ')}\n`;
}

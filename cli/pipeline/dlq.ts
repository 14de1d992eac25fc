import { InputError, messageOf } from '../../shared/data/errors.ts';
import { FUNCTION_NAMES, type FunctionName } from '../../shared/pipeline/function.ts';
import { parseWorkload } from '../../shared/pipeline/workload.ts';
import { type Action, type DeadLetter, visitDeadLetters } from '../../shared/queue/dead-letter-queue.ts';
import type { Queue } from '../../shared/queue/queue.ts';
import { CommandFailure, formatTable, print, printJson, tell } from '../output.ts';
import { oneOf } from './queue-flags.ts';
import { findQueues, type QueueOptions } from './queues.ts';

interface DeadLetterOptions extends QueueOptions {
  function?: string[];
  workload?: string[];
  output: string;
  dryRun?: boolean;
}

type Row = ReturnType<typeof rowOf>;

export async function list(options: DeadLetterOptions): Promise<void> {
  await visit('list', options, () => undefined);
}

export async function replay(options: DeadLetterOptions): Promise<void> {
  await visit('replay', options, (letters) => `${options.dryRun ? 'Would replay' : 'Replayed'} ${letters}.`);
}

export async function purge(options: DeadLetterOptions): Promise<void> {
  await visit('purge', options, (letters) => `${options.dryRun ? 'Would delete' : 'Deleted'} ${letters}.`);
}

async function visit(action: Action, options: DeadLetterOptions, summary: (letters: string) => string | undefined) {
  const queues = await chosenQueues(options);
  const interrupted = new AbortController();
  // Stopping in good order hands the letters back at once.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort(new Error('interrupted')));

  const results = await Promise.allSettled(
    queues.map(async ([name, queue]) => {
      const chosen = (letter: DeadLetter) => matches(letter, options);
      const { letters, unseen } = await visitDeadLetters(
        queue,
        options.dryRun ? 'list' : action,
        chosen,
        interrupted.signal,
      );
      if (unseen > 0) tell(`${name}: SQS counts ${unseen} more. Another command may hold them; try again in a minute.`);
      return letters.map((letter) => rowOf(name, letter));
    }),
  );
  const rows = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const problems = new Set(
    results.flatMap((result) => (result.status === 'rejected' ? [messageOf(result.reason)] : [])),
  );

  if (options.output === 'json') printJson(rows);
  else if (rows.length > 0)
    print(formatTable(['WORKLOAD', 'FUNCTION', 'AGE', 'ATTEMPTS', 'REASON'], rows.map(cellsOf)));
  if (problems.size > 0) throw new CommandFailure([...problems].join('; '));
  const nothing = options.workload || options.namespace ? 'No dead letters match.' : 'No dead letters.';
  const closing = rows.length === 0 ? nothing : summary(`${rows.length} dead letter${rows.length === 1 ? '' : 's'}`);
  if (closing) tell(closing);
}

async function chosenQueues(options: DeadLetterOptions): Promise<[FunctionName, Queue][]> {
  const names = options.function?.map((name) => oneOf(FUNCTION_NAMES, name, '--function'));
  const queues = await findQueues(options);
  if (queues.size === 0) {
    throw new InputError(
      'no queues found: no `sluice run` of this user serves the cluster from this machine, and no --queue FUNCTION=URL is given',
    );
  }
  const unknown = names?.find((name) => !queues.has(name));
  if (unknown) throw new InputError(`--function: no queue is known for ${unknown}`);
  return [...queues].filter(([name]) => !names || names.includes(name));
}

/** A workload may be named without its kind, as `shop/orders`. */
function matches({ workload }: DeadLetter, options: DeadLetterOptions): boolean {
  const { workload: keys, namespace } = options;
  if (workload === undefined) return !keys && namespace === undefined;
  if (namespace !== undefined && parseWorkload(workload).namespace !== namespace) return false;
  return !keys || keys.includes(workload) || keys.includes(workload.slice(workload.indexOf('/') + 1));
}

function rowOf(name: FunctionName, { workload, messageId, sentAt, attempts, reason }: DeadLetter) {
  return {
    workload: workload ?? null,
    function: name,
    messageId,
    sentAt: new Date(sentAt).toISOString(),
    ageSeconds: Math.max(Math.floor((Date.now() - sentAt) / 1000), 0),
    attempts: attempts ?? null,
    reason,
  };
}

function cellsOf(row: Row): string[] {
  return [row.workload ?? '<unreadable>', row.function, age(row.ageSeconds), String(row.attempts ?? '-'), row.reason];
}

/** In the largest unit of which there are two, much as kubectl shows an age. */
function age(seconds: number): string {
  const units = [
    ['d', 86_400],
    ['h', 3600],
    ['m', 60],
  ] as const;
  const [unit, length] = units.find(([, size]) => seconds >= 2 * size) ?? ['s', 1];
  return `${Math.floor(seconds / length)}${unit}`;
}

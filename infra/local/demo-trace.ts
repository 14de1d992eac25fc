import type { ControlPlane } from './control-plane.ts';
import type { SluiceProcess } from './sluice-process.ts';
import type { ReloadCall } from './stand-in-sidecars.ts';

const WRITES: Readonly<Record<string, string>> = {
  create: 'created',
  patch: 'updated',
  update: 'updated',
  delete: 'deleted',
};

interface Line {
  time: number;
  text: string;
  /** For an outcome: whose it is. A later one makes it old news. */
  about?: string;
}

export function labelled(label: string, text: string): string {
  return `  ${label.padEnd(9)}${text.replaceAll('\n', `\n${' '.repeat(11)}`)}`;
}

/** Tells what Sluice did, from its log, the API server's audit log and the calls that reached the sidecars. */
export class Trace {
  readonly #plane: ControlPlane;
  readonly #sluice: SluiceProcess;
  readonly #calls: Line[] = [];
  #toldUpTo = 0;

  constructor(plane: ControlPlane, sluice: SluiceProcess) {
    this.#plane = plane;
    this.#sluice = sluice;
  }

  /** Grows while Sluice is at work. */
  get length(): number {
    return this.#lines().length;
  }

  noteCall({ address, params }: ReloadCall): void {
    this.#calls.push({ time: Date.now(), text: labelled('gRPC', `reload ${JSON.stringify(params)} at ${address}`) });
  }

  /** What has happened since the last call, in order. A function may run several times, so repeats are left out. */
  news(): string[] {
    const lines = this.#lines().filter(({ time }) => time > this.#toldUpTo);
    lines.sort((left, right) => left.time - right.time);
    this.#toldUpTo = lines.at(-1)?.time ?? this.#toldUpTo;
    const lasting = lines.filter((line) => !line.about || line === lines.findLast(({ about }) => about === line.about));
    return [...new Set(lasting.map(({ text }) => text))];
  }

  #lines(): Line[] {
    return [...this.#messages(), ...this.#writes(), ...this.#calls];
  }

  #messages(): Line[] {
    return this.#sluice
      .records()
      .filter(({ message }) => message === 'Reconciled')
      .flatMap(({ time, durationMs, function: name, workload, outcome, reason }) => {
        const ended = Date.parse(String(time));
        return [
          { time: ended - Number(durationMs) - 1, text: labelled('queue', `${workload} → ${name}`) },
          {
            time: ended + 1,
            about: `${name} ${workload}`,
            text: labelled(String(outcome), `${name}, ${workload}${reason ? `: ${reason}` : ''}`),
          },
        ];
      });
  }

  #writes(): Line[] {
    return this.#plane.audit().flatMap(({ verb, objectRef, responseStatus, requestReceivedTimestamp }) => {
      if (!WRITES[verb] || !objectRef || (responseStatus?.code ?? 0) >= 300) return [];
      const { resource, namespace, name, subresource } = objectRef;
      if (resource === 'leases' || resource === 'events') return [];
      const object = `${resource} ${namespace ? `${namespace}/` : ''}${name}${subresource ? ` (${subresource})` : ''}`;
      return [{ time: Date.parse(requestReceivedTimestamp), text: labelled(WRITES[verb], object) }];
    });
  }
}

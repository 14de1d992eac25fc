import { LONGEST_TIMER_MS } from './waiting.ts';

/** Times at which to ring for an object. Each rings once, however long the object goes on naming it. */
export class Alarms {
  readonly #ring: (id: string) => void;
  readonly #timers = new Map<string, Map<number, NodeJS.Timeout>>();

  constructor(ring: (id: string) => void) {
    this.#ring = ring;
  }

  set(id: string, times: readonly number[]): void {
    const timers = this.#timers.get(id) ?? new Map<number, NodeJS.Timeout>();
    for (const [time, timer] of timers) {
      if (times.includes(time)) continue;
      clearTimeout(timer);
      timers.delete(time);
    }
    const arm = (time: number): void => {
      // Timers follow another clock than Date does, and the function must find that the time has come.
      const due = () => (Date.now() < time ? arm(time) : this.#ring(id));
      timers.set(time, setTimeout(due, Math.min(Math.max(time - Date.now(), 0), LONGEST_TIMER_MS)));
    };
    for (const time of times) if (Number.isFinite(time) && !timers.has(time)) arm(time);
    if (timers.size > 0) this.#timers.set(id, timers);
    else this.#timers.delete(id);
  }

  clear(): void {
    for (const id of this.#timers.keys()) this.set(id, []);
  }
}

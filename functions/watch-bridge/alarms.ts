import { LONGEST_TIMER_MS } from './waiting.ts';

/** The share of a period by which a round may come early or late, so that objects listed together drift apart. */
const JITTER = 0.2;

/** When to ring for an object. A time rings once, however long the object goes on naming it; a period repeats. */
export class Alarms {
  readonly #ring: (id: string) => void;
  readonly #timers = new Map<string, Map<number, NodeJS.Timeout>>();
  readonly #rounds = new Map<string, { period: number; timer: NodeJS.Timeout }>();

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

  /** Keeps to the shortest period. Naming it again does not put off the next round. */
  repeat(id: string, periods: readonly number[]): void {
    const period = Math.min(...periods.filter((given) => given > 0));
    const present = this.#rounds.get(id);
    if (present?.period === period) return;
    clearTimeout(present?.timer);
    this.#rounds.delete(id);
    const arm = (): void => {
      const due = () => {
        arm();
        this.#ring(id);
      };
      const delay = period * (1 + JITTER * (2 * Math.random() - 1));
      this.#rounds.set(id, { period, timer: setTimeout(due, Math.min(delay, LONGEST_TIMER_MS)) });
    };
    if (Number.isFinite(period)) arm();
  }

  clear(): void {
    for (const id of this.#timers.keys()) this.set(id, []);
    for (const id of this.#rounds.keys()) this.repeat(id, []);
  }
}

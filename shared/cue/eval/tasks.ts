import { spend } from '../limits.ts';
import type { Expression, Struct } from '../syntax/tree.ts';
import { Problem } from './model.ts';
import type { Node } from './node.ts';
import { append, keysSpeltIn, shapeOf } from './shape.ts';

/** Priorities, most urgent first. */
export const REFERENCE = 0;
export const LABEL = 1;
export const COMPREHENSION = 2;
export const CYCLIC_REFERENCE = 3;

interface Task {
  at: Expression;
  run: () => void;

  isStarted: boolean;
}

/** The conjuncts of a node that need other values. They may need one another, in any order. */
export class Tasks {
  private readonly node: Node;
  private readonly queues: ({ tasks: Task[]; next: number } | undefined)[] = [];
  private blocked: { task: Task; problem: Problem; successes: number }[] = [];
  private successes = 0;
  /** The comprehensions that spell out each field. Under no key stand those that may yield others too. */
  private declarers: Map<string | undefined, Task[]> | undefined;

  constructor(node: Node) {
    this.node = node;
  }

  /** `body` is that of a comprehension in a struct. */
  add(priority: number, at: Expression, run: () => void, body?: Struct): void {
    this.queues[priority] ??= { tasks: [], next: 0 };
    const task = { at, run, isStarted: false };
    this.queues[priority].tasks.push(task);
    if (!body) return;
    this.declarers ??= new Map();
    const keys = keysSpeltIn(body);
    spend(keys.length >> 2);
    for (const key of keys) append(this.declarers, key, task);
    if (shapeOf(body).computed.length > 0) append(this.declarers, undefined, task);
  }

  /** Runs every task, and those that were blocked again for as long as others succeed. */
  finish(afterEach: () => void): void {
    for (;;) {
      while (this.runNext(CYCLIC_REFERENCE)) afterEach();
      const worthRetrying = this.blocked.filter(({ successes }) => successes < this.successes);
      if (worthRetrying.length === 0 || this.node.problem?.code === 'conflict') break;
      this.blocked = this.blocked.filter(({ successes }) => successes === this.successes);
      for (const { task } of worthRetrying) {
        this.run(task);
        afterEach();
      }
    }
    for (const { problem, task } of this.blocked) this.node.fail(problem, task.at);
  }

  runAll(): void {
    while (this.runNext(COMPREHENSION));
  }

  /** Runs the comprehensions that spell out the field, and if nothing declares it even then, anything that might. */
  runFor(key: string, isDeclared: () => boolean): void {
    this.runDeclarers(key);
    const runOthers = () => {
      while (!isDeclared() && this.runNext(LABEL));
    };
    runOthers();
    if (!isDeclared()) this.runDeclarers(undefined);
    runOthers();
  }

  private runDeclarers(key: string | undefined): void {
    for (let tasks = this.declarers?.get(key); tasks; tasks = this.declarers?.get(key)) {
      this.declarers?.delete(key);
      for (const task of tasks) if (!task.isStarted) this.run(task);
    }
  }

  private runNext(lowestPriority: number): boolean {
    if (this.node.problem?.code === 'conflict') return false;
    for (let priority = 0; priority <= lowestPriority; priority++) {
      const queue = this.queues[priority];
      const task = queue?.tasks[queue.next];
      if (!queue || !task) continue;
      queue.next++;
      if (!task.isStarted) this.run(task);
      return true;
    }
    return false;
  }

  private run(task: Task): void {
    task.isStarted = true;
    try {
      task.run();
      this.successes++;
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      if (problem.code === 'conflict') this.node.fail(problem, task.at);
      else this.blocked.push({ task, problem, successes: this.successes });
    }
  }
}

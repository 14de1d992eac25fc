import { spend } from '../limits.ts';
import type { Expression, Struct } from '../syntax/tree.ts';
import { Problem } from './model.ts';
import type { Node } from './node.ts';
import { mayDeclare, shapeOf } from './shape.ts';

/** Priorities, most urgent first. */
export const REFERENCE = 0;
export const LABEL = 1;
export const COMPREHENSION = 2;
export const CYCLIC_REFERENCE = 3;

interface Task {
  at: Expression;
  run: () => void;
  /** The body, if this is a comprehension in a struct. */
  body: Struct | undefined;
  isStarted: boolean;
}

/** The conjuncts of a node that need other values. They may need one another, in any order. */
export class Tasks {
  private readonly node: Node;
  private readonly queues: ({ tasks: Task[]; next: number } | undefined)[] = [];
  private blocked: { task: Task; problem: Problem; successes: number }[] = [];
  private successes = 0;

  constructor(node: Node) {
    this.node = node;
  }

  add(priority: number, at: Expression, run: () => void, body?: Struct): void {
    this.queues[priority] ??= { tasks: [], next: 0 };
    this.queues[priority].tasks.push({ at, run, body, isStarted: false });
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
    this.runComprehensions((body) => mayDeclare(body, key));
    const runOthers = () => {
      while (!isDeclared() && this.runNext(LABEL));
    };
    runOthers();
    if (!isDeclared()) this.runComprehensions((body) => shapeOf(body).computed.length > 0);
    runOthers();
  }

  private runComprehensions(isWanted: (body: Struct) => boolean): void {
    const queue = this.queues[COMPREHENSION];
    for (let at = queue?.next ?? 0; queue && at < queue.tasks.length; at++) {
      const task = queue.tasks[at];
      if (at % 16 === 15) spend();
      if (task?.body && !task.isStarted && isWanted(task.body)) this.run(task);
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

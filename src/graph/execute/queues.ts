import type { Vertex } from "../compiled-graph";
import type { Firing } from "./firing";

/**
 * Lets firings start in the order that they were decided on, one at a time for each vertex and each container.
 * A firing stands in its vertex's queue and in that of each of its containers, and starts once it is first in all.
 */
export class FiringQueues {
  readonly #queues = new Map<Vertex | string, Firing[]>();

  /** The firing of this vertex that may run now. */
  current(vertex: Vertex): Firing | undefined {
    return this.#queues.get(vertex)?.[0];
  }

  /** Adds a firing, and tells whether it may start at once. */
  join(firing: Firing): boolean {
    for (const key of keysOf(firing)) {
      const queue = this.#queues.get(key);
      if (queue) queue.push(firing);
      else this.#queues.set(key, [firing]);
    }
    return this.#isFirst(firing);
  }

  /** Removes a firing, and gives those that may start now that it has gone. */
  leave(firing: Firing): Firing[] {
    const next: Firing[] = [];
    for (const key of keysOf(firing)) {
      const queue = this.#queues.get(key) ?? [];
      const wasFirst = queue[0] === firing;
      queue.splice(queue.indexOf(firing), 1);
      if (wasFirst && queue[0] && this.#isFirst(queue[0])) next.push(queue[0]);
    }
    return next;
  }

  #isFirst(firing: Firing): boolean {
    return keysOf(firing).every((key) => this.#queues.get(key)?.[0] === firing);
  }
}

/** A loop holds its containers for all of its run, so the nodes inside queue apart from those around it. */
function keysOf({ vertex }: Firing): (Vertex | string)[] {
  if (vertex.containers.size === 0) return [vertex];
  return [vertex, ...Array.from(vertex.containers, (id) => `${vertex.level.depth}:${id}`)];
}

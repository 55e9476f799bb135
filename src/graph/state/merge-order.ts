// Parallel branches finish in any order, so what they write is merged in an order that the graph alone decides:
// by the length of the chain of firings that led to each write, and then by the place of its node in `nodes`.
import type { CompiledNode } from "../compiled-graph";

/** The firing that wrote something, as far as the order goes. */
export interface Author {
  readonly clock: number;
  readonly node: CompiledNode;
}

export interface Authored<Value> {
  author: Author;
  value: Value;
}

export function byAuthor({ author: a }: { author: Author }, { author: b }: { author: Author }): number {
  return a.clock - b.clock || a.node.index - b.node.index;
}

/** The one of two writes that stands. In a tie it is the new one. */
export function later<Value>(old: Authored<Value> | undefined, next: Authored<Value>): Authored<Value> {
  return old && byAuthor(old, next) > 0 ? old : next;
}

// Searches of a directed graph. None recurses, since a chain may be longer than the stack is deep.
import TinyQueue from "tinyqueue";

type Next<Item> = (item: Item) => Item[];

/** The items that the roots lead to, each after all that it leads to, except around a cycle. */
export function postorder<Item>(roots: Iterable<Item>, next: Next<Item>, seen = new Set<Item>()): Item[] {
  const order: Item[] = [];
  const stack: { item?: Item; rest: Iterator<Item> }[] = [{ rest: roots[Symbol.iterator]() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const { done, value } = top.rest.next();
    if (done) {
      stack.pop();
      if (top.item) order.push(top.item);
    } else if (!seen.has(value)) {
      seen.add(value);
      stack.push({ item: value, rest: next(value).values() });
    }
  }
  return order;
}

/** The starts, and all that they lead to. */
export function reach<Item>(starts: Iterable<Item>, next: Next<Item>): Set<Item> {
  const reached = new Set(starts);
  for (const item of reached) for (const other of next(item)) reached.add(other);
  return reached;
}

/** The strongly connected components, each before all that it leads to. */
export function components<Item>(items: Item[], next: Next<Item>, previous: Next<Item>): Item[][] {
  const seen = new Set<Item>();
  return postorder(items, next)
    .reverse()
    .flatMap((item) => (seen.has(item) ? [] : [postorder([item], previous, seen)]));
}

/** A topological order of items with no cycle, in which the lowest rank goes first wherever there is a choice. */
export function sorted<Item>(items: Item[], next: Next<Item>, rank: (item: Item) => number): Item[] {
  const waiting = new Map<Item, number>();
  for (const item of items.flatMap(next)) waiting.set(item, (waiting.get(item) ?? 0) + 1);
  const free = new TinyQueue(
    items.filter((item) => !waiting.has(item)),
    (a, b) => rank(a) - rank(b),
  );
  const order: Item[] = [];
  for (let item = free.pop(); item; item = free.pop()) {
    order.push(item);
    for (const other of next(item)) {
      const left = (waiting.get(other) ?? 0) - 1;
      waiting.set(other, left);
      if (left === 0) free.push(other);
    }
  }
  return order;
}

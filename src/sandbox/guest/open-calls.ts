// The calls that the running cell has made and still waits for: to tools, to builtins and to timers.
import type { CallResult } from "../runtime";
import { host } from "./bridge";
import { rejections } from "./rejections";

type Settle = (result: CallResult) => void;

const open = new Map<number, Settle>();
let nextId = 0;

/** The call that each error has come from. */
const sources = new WeakMap<object, number>();
const MAX_TRACED = 1000;

/** Asks the host for something, and gives the call's id. */
export function request(name: string, args: unknown, settle: Settle): number {
  host("call", nextId, name, args);
  open.set(nextId, settle);
  return nextId++;
}

export function call(name: string, args: unknown): Promise<unknown> {
  // Made now, while its stack still names the line of the call.
  const failure = new Error();
  return new Promise((resolve, reject) => {
    const id = request(name, args, ({ value, error }) =>
      error ? reject(rejections.thrown(Object.assign(failure, error))) : resolve(value),
    );
    sources.set(failure, id);
  });
}

export function settle(result: CallResult): void {
  const waiting = open.get(result.id);
  open.delete(result.id);
  waiting?.(result);
}

export function withdraw(id: number): void {
  if (open.delete(id)) host("withdraw", id);
}

export function hasOpenCalls(): boolean {
  return open.size > 0;
}

/** Whatever awaited these calls never continues, not even into `finally`. */
export function forgetCalls(): void {
  open.clear();
  nextId = 0;
}

/** The calls that these errors, or their causes, have come from. */
export function callsBehind(errors: unknown[]): number[] {
  const chain = new Set(errors);
  const ids: number[] = [];
  for (const link of chain) {
    if (!(link instanceof Error) || ids.length === MAX_TRACED) continue;
    if (sources.has(link)) ids.push(sources.get(link) as number);
    const { cause, errors: parts } = link as AggregateError;
    if (chain.size < MAX_TRACED)
      for (const part of [cause, ...(Array.isArray(parts) ? parts : [])]) chain.add(part);
  }
  return ids;
}

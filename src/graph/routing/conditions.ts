// The paths that a routing edge's condition may read, and what can be learnt of a condition outside a run.
import { type JsonObject, lookUp } from "../../base/json";
import { evaluate, faultIn, isTruthy, LazyData, timeAt } from "./logic";

/** `exception` and `exceptions` are set aside for later use, and names that begin with `__` are for internal use. */
export function isReserved(name: string): boolean {
  return /^(__|exceptions?($|[.[]))/.test(name);
}

/** Why a condition may not read a path, if it may not. */
export function pathFault(path: string): string | undefined {
  const [, field] = /^message\.data(?:\.(.*))?$/s.exec(path) ?? [];
  if (isReserved(field ?? path)) return `It reads "${path}", and that name is reserved.`;
  if (/^(message\.data(\.|$)|output(\.|$)|memory\.[^.]|now\(\)$|today\(\)$)/.test(path)) return undefined;
  return `It reads "${path}", which is in no scope. Begin it with message.data, output or memory.<loc>.`;
}

/** What is wrong with a condition, as far as can be told before it is evaluated. */
export function conditionFault(condition: unknown): string | undefined {
  return faultIn(condition, pathFault);
}

/** The fields of `message.data` that a condition names. */
export function fieldsReadBy(condition: unknown): string[] {
  const fields = new Set<string>();
  faultIn(condition, (path) => {
    const [, field] = /^message\.data\.([^.]+)/.exec(path) ?? [];
    if (field) fields.add(field);
    return undefined;
  });
  return [...fields];
}

/**
 * Whether a condition holds for values laid out as it reads them: `{ output, message: { data }, memory }`.
 * Throws if the condition is not valid, or cannot be evaluated.
 */
export function tryCondition(condition: unknown, values: JsonObject): boolean {
  const fault = conditionFault(condition);
  if (fault) throw new Error(fault);
  const now = Date.now();
  const data = new LazyData((path) => timeAt(path, now) ?? lookUp(values, path));
  return isTruthy(evaluate(condition, data, now));
}

import type { Remote } from "comlink";
import type { Json } from "../json";
import type { Patterns } from "./patterns.worker";
import type { Thread } from "./thread";

const TIMEOUT_MS = 5000;
const IDLE_MS = 10_000;

let thread: Thread<Patterns> | undefined;
let queue: Promise<unknown> = Promise.resolve();
let idle: ReturnType<typeof setTimeout> | undefined;

/**
 * Regular expressions from models, in schemas too, may backtrack for ever. They run in a worker of their
 * own, one at a time, so that a bad one fails alone.
 */
export function withPatterns<T>(use: (patterns: Remote<Patterns>) => Promise<T>): Promise<T> {
  const result = queue.then(async () => {
    clearTimeout(idle);
    const { WorkerTimeout, Thread } = await import("./thread");
    if (!thread?.alive) thread = new Thread((await import("./patterns.worker?worker&inline")).default);
    try {
      return await thread.call(use, TIMEOUT_MS);
    } catch (error) {
      throw error instanceof WorkerTimeout
        ? new Error("The pattern took too long to match. Simplify it.")
        : error;
    } finally {
      idle = setTimeout(() => thread?.end(), IDLE_MS);
    }
  });
  queue = result.catch(Boolean);
  return result;
}

/** Why a value does not fit a JSON Schema, or nothing if it does. */
export async function mismatch(schema: Json, value: Json): Promise<string | undefined> {
  const faults = await withPatterns((patterns) => patterns.mismatches(schema, value)).catch(
    (error: Error) => [`The schema could not be checked: ${error.message}`],
  );
  return faults.join("\n") || undefined;
}

let lastSchema: { json: string; fault: Promise<string | undefined> } | undefined;

/** Why no value could be checked against a JSON Schema. A batch has one schema, which is looked at once. */
export function faultInSchema(schema: Json): Promise<string | undefined> {
  const json = JSON.stringify(schema);
  if (lastSchema?.json === json) return lastSchema.fault;
  const fault = withPatterns((patterns) => patterns.faultIn(schema));
  lastSchema = { json, fault };
  fault.catch(() => {
    lastSchema = undefined;
  });
  return fault;
}

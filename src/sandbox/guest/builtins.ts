import { host } from "./bridge";
import { print } from "./cell";
import { call } from "./open-calls";

type ChildOutcome = { value: unknown } | { error: string };

/** Defines a global that a cell cannot replace, by accident or otherwise. */
export function reserve(name: string, value: unknown, configurable = false): void {
  Object.defineProperty(globalThis, name, {
    configurable,
    enumerable: false,
    get: () => value,
    set() {
      throw new TypeError(`"${name}" is a builtin and cannot be replaced. Choose another name.`);
    },
  });
}

let offered: readonly string[] = [];

export function offerTools(names: readonly string[]): void {
  for (const name of offered) Reflect.deleteProperty(globalThis, name);
  offered = names;
  for (const name of names) {
    // A variable that was declared before the tool came along keeps its name.
    if (Object.getOwnPropertyDescriptor(globalThis, name)?.configurable === false) continue;
    const tool = async (args: unknown = {}, ...more: unknown[]): Promise<unknown> => {
      if (more.length > 0) throw new TypeError(`${name} takes one object of named arguments.`);
      return call(name, args);
    };
    reserve(name, tool, true);
  }
}

function done(value: unknown): never {
  host("done", value);
  // The host now interrupts this loop, which no `catch` or `finally` can intercept.
  for (;;);
}

async function launchSubagents(specs: unknown): Promise<unknown[]> {
  const outcomes = (await call("launch_subagents", specs)) as ChildOutcome[];
  return outcomes.map((outcome) => ("error" in outcome ? new Error(outcome.error) : outcome.value));
}

function llmQuery(prompt: unknown, options?: object): Promise<unknown> {
  return call("llm_query", { ...options, prompt });
}

async function llmQueryBatched(prompts: unknown, options?: object): Promise<unknown[]> {
  if (!Array.isArray(prompts)) throw new TypeError("llm_query_batched takes an array of prompts.");
  return Promise.all(prompts.map((prompt) => llmQuery(prompt, options).catch((error: unknown) => error)));
}

export function installBuiltins(): void {
  const levels = ["log", "info", "warn", "error", "debug", "dir", "table"];
  reserve("console", Object.fromEntries(levels.map((level) => [level, print])));
  reserve("print", print);
  reserve("done", done);
  reserve("launch_subagents", launchSubagents);
  reserve("llm_query", llmQuery);
  reserve("llm_query_batched", llmQueryBatched);
  reserve("ask_user", (question: unknown) => call("ask_user", question));
}

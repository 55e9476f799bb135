import type { SandboxAgent } from "../../sandbox/runtime";
import { askUser } from "./ask-user";
import type { Builtin } from "./builtin";
import { container, emit, stop } from "./graph-control";
import { launchSubagents } from "./launch-subagents";
import { llmQuery, llmQueryBatched } from "./llm-query";
import { timer } from "./timer";

/** Every builtin, in the order that an agent's prompt lists them. A new one is a file in this folder and a line here. */
const BUILTINS: readonly Builtin[] = [
  llmQuery,
  llmQueryBatched,
  launchSubagents,
  askUser,
  timer,
  container,
  emit,
  stop,
];

type Audience = Builtin["offeredTo"][number];

export function builtinsOf(audience: Audience): Builtin[] {
  return BUILTINS.filter(({ offeredTo }) => offeredTo.includes(audience));
}

export function findBuiltin(audience: Audience, name: string): Builtin | undefined {
  return BUILTINS.find((builtin) => builtin.name === name && builtin.offeredTo.includes(audience));
}

const sourcesOf = (audience: Audience): SandboxAgent["builtins"] =>
  Object.fromEntries(builtinsOf(audience).flatMap(({ name, source }) => (source ? [[name, source]] : [])));

/** What a sandbox is opened with. */
export const SOURCES = { agents: sourcesOf("agents"), nodes: sourcesOf("nodes") };

/** No tool may have one of these names, since agents could not call it. */
export const RESERVED_NAMES = builtinsOf("agents").map(({ name }) => name);

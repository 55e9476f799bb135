import type { SandboxAgent } from "../../sandbox/runtime";
import { askUser } from "./ask-user";
import type { Builtin } from "./builtin";
import { container, emit, stop } from "./graph-control";
import { launchSubagents } from "./launch-subagents";
import { llmQuery, llmQueryBatched } from "./llm-query";
import { grep, ls, readLines, search } from "./read-files";
import { timer } from "./timer";

/** Every builtin, in the order that an agent's prompt lists them. A new one is a file in this folder and a line here. */
const BUILTINS: readonly Builtin[] = [
  llmQuery,
  llmQueryBatched,
  launchSubagents,
  askUser,
  ls,
  readLines,
  grep,
  search,
  timer,
  container,
  emit,
  stop,
];

type Audience = Builtin["offeredTo"][number];

export function builtinsOf(audience: Audience): Builtin[] {
  return BUILTINS.filter(({ offeredTo }) => offeredTo.includes(audience));
}

/** The builtin that a call means, unless that is a tool's. `defaultTools` are those that no tool has replaced. */
export function findBuiltin(
  audience: Audience,
  name: string,
  defaultTools: readonly string[] = [],
): Builtin | undefined {
  const builtin = BUILTINS.find((one) => one.name === name && one.offeredTo.includes(audience));
  return builtin?.givesWay && !defaultTools.includes(name) ? undefined : builtin;
}

const sourcesOf = (builtins: Builtin[]): SandboxAgent["builtins"] =>
  Object.fromEntries(builtins.flatMap(({ name, source }) => (source ? [[name, source]] : [])));
const fixedOf = (audience: Audience): Builtin[] => builtinsOf(audience).filter(({ givesWay }) => !givesWay);

/** What a sandbox is opened with. */
export const SOURCES = { agents: sourcesOf(fixedOf("agents")), nodes: sourcesOf(fixedOf("nodes")) };

/** The names of the builtins that give way. */
export const DEFAULT_TOOLS = BUILTINS.filter(({ givesWay }) => givesWay).map(({ name }) => name);

export function sourcesOfDefaults(names: readonly string[] = []): SandboxAgent["builtins"] {
  return sourcesOf(BUILTINS.filter(({ name, givesWay }) => givesWay && names.includes(name)));
}

/** No tool may have one of these names, since agents could not call it. */
export const RESERVED_NAMES = fixedOf("agents").map(({ name }) => name);

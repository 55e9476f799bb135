import type { Functions } from "../../run/state/agent";
import type { SandboxAgent } from "../../sandbox/runtime";
import type { Toolbox } from "../../tools/toolbox";
import { askUser } from "./ask-user";
import type { Builtin } from "./builtin";
import { deleteFile, grep, ls, readLines, search } from "./files";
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
  ls,
  readLines,
  grep,
  search,
  deleteFile,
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

/** A builtin that gives way is offered unless a tool has its name. It does not give way to the tool that it is made from. */
export function functionsFor(tools: Toolbox): Functions {
  const isOffered = ({ name, givesWay, tool, comesWith }: Builtin): boolean =>
    givesWay === true &&
    [undefined, tool].includes(tools.get(name)) &&
    (!comesWith || tools.get(comesWith.name) === comesWith);
  const defaultTools = BUILTINS.filter(isOffered).map(({ name }) => name);
  return { tools: tools.names.filter((name) => !defaultTools.includes(name)), defaultTools };
}

export function sourcesOfDefaults(names: readonly string[] = []): SandboxAgent["builtins"] {
  return sourcesOf(BUILTINS.filter(({ name, givesWay }) => givesWay && names.includes(name)));
}

/** No tool may have one of these names, since agents could not call it. */
export const RESERVED_NAMES = fixedOf("agents").map(({ name }) => name);

import { outputLimit } from "../../contracts/limits";
import type { RunFiles } from "../../files/run-files";
import type { Agent } from "../../run/state/agent";
import type { Runtime } from "../../sandbox/runtime";
import { SOURCES } from "../builtins/table";
import { Repl } from "../code/repl";

/** The sandbox of an agent's cells. Nothing is started until it is used. */
export function replOf(agent: Agent, files: RunFiles, runtime: Runtime): Repl {
  const { id, cells, origin, addedInputs } = agent;
  const inputs = origin.inputs ?? {};
  return new Repl(
    {
      id,
      inputs,
      addedInputs,
      files,
      cells,
      builtins: SOURCES.agents,
      outputLimit: (settings) => outputLimit(settings, agent),
    },
    runtime,
  );
}

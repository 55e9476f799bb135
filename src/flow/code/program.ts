import type { Settings } from "../../contracts/limits";
import type { ExecAction } from "../../run/events/agent-events";
import type { CallEnded } from "../../run/events/scope-events";
import type { Cell } from "../../run/state/agent";
import type { SandboxAgent } from "../../sandbox/runtime";

/** A cell's code, and all that it has had from outside so far. */
export interface CellRecord
  extends Pick<
    Cell,
    "number" | "tools" | "clock" | "browser" | "ending" | "end" | "restedAt" | "departureOf"
  > {
  action: Pick<ExecAction, "code" | "ownSeed">;
  results: Pick<CallEnded, "call" | "value" | "error">[];
}

/** What runs in one sandbox: an agent's cells, or the one piece of code of a node or a hook. */
export interface Program extends Pick<SandboxAgent, "id" | "inputs" | "builtins"> {
  /** It grows as the run goes on. */
  cells: readonly CellRecord[];
  /** How many characters of a cell's output are kept. */
  outputLimit(settings: Settings): number;
}

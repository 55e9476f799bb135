import type { JsonObject } from "../../base/json";
import type { Settings } from "../../contracts/limits";
import type { RunFiles } from "../../files/run-files";
import type { ExecAction } from "../../run/events/agent-events";
import type { CallEnded } from "../../run/events/scope-events";
import type { Cell } from "../../run/state/agent";
import type { SandboxAgent } from "../../sandbox/runtime";

/** A cell's code, and all that it has had from outside so far. */
export interface CellRecord
  extends Pick<
    Cell,
    "number" | "offer" | "inputsAdded" | "clock" | "browser" | "ending" | "end" | "restedAt" | "departureOf"
  > {
  action: Pick<ExecAction, "code" | "ownSeed">;
  results: Pick<CallEnded, "call" | "value" | "error">[];
}

/** What runs in one sandbox: an agent's cells, or the one piece of code of a node or a hook. */
export interface Program extends Pick<SandboxAgent, "id" | "inputs" | "builtins"> {
  /** The inputs that follow-ups have brought. */
  addedInputs: readonly JsonObject[];
  /** What the references among the inputs refer to. */
  files: RunFiles;
  /** It grows as the run goes on. */
  cells: readonly CellRecord[];
  /** How many characters of a cell's output are kept. */
  outputLimit(settings: Settings): number;
}

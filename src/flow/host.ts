import type { CellReport } from "../agent/prompt/cell-report";
import type { AgentInfo } from "../agent/prompt/prompt-builder";
import type { Clock } from "../base/clock";
import type { AgentOptions, Settings } from "../contracts/limits";
import type { Message } from "../contracts/model";
import type { Reader } from "../files/reader";
import type { ModelClient } from "../model/client";
import type { ModelSource } from "../model/config";
import type { NodeTypes } from "../nodes/registry";
import type { Run } from "../run/run";
import type { Functions } from "../run/state/agent";
import type { Runtime } from "../sandbox/runtime";
import type { Records } from "../store/record-store";
import type { Toolbox } from "../tools/toolbox";
import type { Updates } from "./updates";

/** The methods of a Flow that a subclass overrides to change what models are told. */
export interface Prompts {
  buildSystemPrompt(agent: AgentInfo): string;
  firstPrompt(agent: AgentInfo): string;
  buildMessages(agent: AgentInfo, messages: Message[]): Message[];
  formatExecOutput(report: CellReport): string;
}

/** A Flow that serves as another's model. */
export class InnerFlow {
  constructor(
    readonly host: Host,
    readonly start: (messages: readonly Message[]) => Run,
    readonly retry: (run: Run, signal: AbortSignal) => Promise<Run>,
  ) {}
}

/** What a Flow brings to the runs that it drives. */
export interface Host {
  /** Each gets its client when it is first called. */
  models: ReadonlyMap<string, { source: ModelSource | InnerFlow; client?: ModelClient }>;
  updates: Updates;
  tools: Toolbox;
  readers: readonly Reader[];
  /** The functions that sandboxed code gets, beside the builtins that it always has. */
  offer: Functions;
  nodeTypes: NodeTypes;
  runtime: Runtime;
  clock: Clock;
  records: Records;
  prompts: Prompts;
  askUser: boolean;
  options: Pick<AgentOptions, "instructions" | "cheapModel" | "effort" | "maxOutputTokens">;
}

/** The settings that a run takes from the Flow that drives it. It keeps its instructions if the Flow has none. */
export function settingsFrom({
  offer,
  options: { instructions, cheapModel },
}: Host): Functions & Pick<Settings, "instructions" | "cheapModel"> {
  return { ...offer, cheapModel, ...(instructions !== undefined && { instructions }) };
}

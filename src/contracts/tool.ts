import type { JsonObject } from "../base/json";
import type { Workspace } from "../files/workspace";
import type { Schema } from "./model";
import type { NodeContext } from "./node-context";
import type { RunRecords } from "./records";

/** A function that agents and nodes may call. */
export interface Tool<Args = JsonObject> {
  /** A JavaScript identifier: agents call the tool as a function of this name. */
  name: string;
  /** What the model is told about it. */
  description: string;
  /** Arguments that do not fit are refused before it runs. */
  parameters?: Schema<Args>;
  /** Safe to run twice. Without it, a call that a crash left unfinished is never started again. */
  repeatable?: boolean;
  /**
   * It has an effect, but only once for each `context.idempotencyKey`, as with many payment APIs. A call that a crash
   * left unfinished is made again with the same key.
   */
  idempotent?: boolean;
  /** A person must approve each call before it starts. */
  needsApproval?: boolean;
  /** Gives a JSON value, or throws to reject the call. */
  run(args: Args, context: ToolContext): unknown;
}

/** A graph as a tool. Its inputs are the arguments, and it runs inside the caller's run. */
export interface GraphTool extends Pick<Tool, "name" | "description" | "parameters" | "needsApproval"> {
  graph: object;
}

/** A tool whatever its arguments, as lists of tools hold them. */
export type AnyTool = Tool | GraphTool | (Omit<Tool<unknown>, "run"> & { run: CallableFunction });

/** What a tool is given beside its arguments. */
export interface ToolContext {
  runId: string;
  /** The agent or node that calls. */
  agentId: string;
  /** Aborts on a stop and at a time limit. For a repeatable tool, also once its result is no longer wanted. */
  signal: AbortSignal;
  /** The run's files. Changes land together with the tool's result, and not at all if it throws. */
  files: Workspace;
  /** The records that the run may reach. */
  records: RunRecords;
  /** For an `idempotent` tool: the same in every try at this call, and in no other call. */
  idempotencyKey?: string;
  /** Where a node calls the tool: the node's context, for recorded calls from inside this one. */
  node?: NodeContext<unknown>;
}

import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonObject } from "../base/json";
import type { NodeContext } from "./node";
import type { Workspace } from "./workspace";

/** A JSON Schema, or a Standard Schema (Zod, ArkType, …) that can give one. */
export type Schema<Value = unknown> = StandardSchemaV1<unknown, Value> | object;

export interface Tool<Args = JsonObject> {
  /** A JavaScript identifier: agents call the tool as a function of this name. */
  name: string;
  description: string;
  parameters?: Schema<Args>;
  /** Safe to run twice. Without it, a call that a crash left unfinished is never started again. */
  repeatable?: boolean;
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

export interface ToolContext {
  runId: string;
  /** The agent or node that calls. */
  agentId: string;
  /** Aborts on a stop and at a time limit. For a repeatable tool, also once its result is no longer wanted. */
  signal: AbortSignal;
  /** The run's files. Changes land together with the tool's result, and not at all if it throws. */
  files: Workspace;
  /** Where a node calls the tool: the node's context, for recorded calls from inside this one. */
  node?: NodeContext<unknown>;
}

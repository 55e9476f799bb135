import type { AgentInfo } from "../../agent/prompt/prompt-builder";
import type { Json } from "../../base/json";
import type { NodeContext } from "../../contracts/node-context";
import type { CallPlan, CodeCall } from "../calls/call-plan";
import type { CallSource } from "../calls/tool-plan";

/** A function that sandboxed code finds as a global, beside the Flow's tools. */
export interface Builtin {
  name: string;
  /** Whose code has it: agents' cells, or the `code` nodes and hooks of graphs. */
  offeredTo: readonly ("agents" | "nodes")[];
  /** A tool or a variable of the same name takes its place. Every new builtin has this, so that no program breaks. */
  givesWay?: true;
  /** The tool that does its work, if there is one. */
  tool?: object;
  /** For one that gives way: it is offered only where the Flow has this tool. */
  comesWith?: { name: string };
  /** Its value in the sandbox, as a JavaScript expression. `call(name, args)` there leads to `plan` or `act` here. */
  source?: string;
  /** Its line of an agent's prompt, if that agent should know of it. */
  describe?(agent: Omit<AgentInfo, "builtins">): string | false;
  /** For a call that goes outside the run, and is recorded. */
  plan?(source: CallSource, call: CodeCall): CallPlan | Promise<CallPlan>;
  /** For a call that only acts on the node's own firing, and is simply made again in a replay. */
  act?(context: NodeContext<unknown>, args: Json): Json | undefined;
}

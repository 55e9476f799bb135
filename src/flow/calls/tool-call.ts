import { copyInputs } from "../../agent/user-input";
import { messageOf, Refusal, RunFailure } from "../../base/errors";
import { salvage, toJson } from "../../base/packing/packing";
import type { NodeContext } from "../../contracts/node";
import type { GraphTool, Tool } from "../../contracts/tool";
import { Workspace } from "../../contracts/workspace";
import type { Journal } from "../../run/journal";
import type { Cell } from "../../run/state/agent";
import { QUERY } from "../../run/views/items";
import { check } from "../../tools/schema";
import { planQuery } from "../builtins/llm-query";
import type { Host } from "../host";
import { secretsOf } from "../models/flow-secrets";
import type { Call, CallOutcome, CallPlan } from "./calls";
import { planWalk } from "./nested";

/** What a cell's call means. Throws what the cell should see as a rejection. */
export async function planCall(host: Host, journal: Journal, cell: Cell, call: Call): Promise<CallPlan> {
  const { agent, number } = cell;
  if (call.name === QUERY) return planQuery(host, journal.state.settings, cell, call);
  // A question that a person has been asked stays open, so that their approval is not spent on a missing tool.
  if (cell.calls.get(call.id)?.asked?.kind === "approval" && !host.tools.get(call.name))
    throw new RunFailure(
      "TOOL_FAILED",
      `The tool ${call.name} is not available here. Connect its server, then retry.`,
    );
  if (call.name !== "ask_user")
    return planTool(
      host,
      journal,
      { id: agent.id, name: `${agent.id}-${call.name}-${number}-${call.id}` },
      call,
    );
  if (!host.askUser) throw new Error("Nobody can answer questions here. Decide for yourself.");
  if (typeof call.args !== "string") throw new Error("ask_user takes the question as a string.");
  return { kind: "question" };
}

/** Who calls a tool: an agent's or a node's id, and a name for any graph that the call starts. */
interface Caller {
  id: string;
  name: string;
  /** From a node: its own tool, where it calls none of the Flow's, and its context inside the call. */
  tool?: Tool<unknown> | GraphTool;
  node?: NodeContext<unknown>;
  onThrow?(error: unknown): void;
}

export async function planTool(
  host: Host,
  journal: Journal,
  caller: Caller,
  { name, args }: Call,
): Promise<CallPlan> {
  const tool = caller.tool ?? host.tools.get(name);
  if (!tool) throw new Error(`The tool ${name} is not available here.`);
  // The tool gets a copy of its own: the journal holds the arguments too.
  const copy = toJson(args);
  const checked = tool.parameters ? await check(tool.parameters, copy) : { value: copy };
  if ("fault" in checked)
    throw new Refusal(
      "INVALID_ARGUMENTS",
      `${name} takes one object that fits its schema:\n${checked.fault}`,
    );
  const { needsApproval } = tool;
  if ("graph" in tool)
    return {
      ...planWalk(host, journal.state, caller.name, tool.graph, copyInputs(checked.value)),
      needsApproval,
    };
  return {
    kind: "work",
    repeatable: tool.repeatable === true,
    needsApproval,
    async perform(signal): Promise<CallOutcome> {
      const files = new Workspace(journal.state.files);
      const clean = <Value>(value: Value) => secretsOf(host).clean(value, () => [args, files.textsRead]);
      let given: unknown;
      try {
        given = await tool.run(checked.value, {
          runId: journal.id,
          agentId: caller.id,
          signal,
          files,
          node: caller.node,
        });
      } catch (error) {
        caller.onThrow?.(error);
        const { value: message, redacted } = clean(messageOf(error));
        if (redacted) return { error: { message }, redacted };
        throw error;
      }
      // The tool has done its work, so nothing about its result may make the call count as failed.
      const refused: string[] = [];
      const result = given === undefined ? {} : clean(salvage(given, (reason) => refused.push(reason)));
      const outcome = {
        ...result,
        refused: refused.length > 0 ? [...new Set(refused)].slice(0, 10) : undefined,
      };
      if (files.changes.length === 0) return outcome;
      return {
        ...outcome,
        changes: [...files.changes],
        isStale: () => tool.repeatable === true && files.isStale,
      };
    },
  };
}

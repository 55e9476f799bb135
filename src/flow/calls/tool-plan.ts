import { copyInputs } from "../../agent/given-inputs";
import { signatureOf } from "../../agent/prompt/signature";
import { messageOf, Refusal, RunFailure } from "../../base/errors";
import type { JsonObject } from "../../base/json";
import { isObject } from "../../base/json";
import { salvage, toJson } from "../../base/packing/packing";
import type { NodeContext } from "../../contracts/node-context";
import type { RunRecords } from "../../contracts/records";
import type { GraphTool, Tool } from "../../contracts/tool";
import { type OwnFiles, ownFilesOf } from "../../files/own-files";
import { Workspace } from "../../files/workspace";
import { failureOf } from "../../graph/format/problems";
import type { Journal } from "../../run/journal";
import type { Agent } from "../../run/state/agent";
import type { Scope } from "../../run/state/scope";
import { DEFAULT_MEMORY } from "../../store/record-store";
import { check, jsonSchemaOf } from "../../tools/schema";
import type { Host } from "../host";
import { secretsOf } from "../models/flow-secrets";
import type { CallOutcome, CallPlan, CodeCall } from "./call-plan";

/** Who makes a call. */
export interface CallSource {
  host: Host;
  journal: Journal;
  scope: Scope;
  /** The id of the agent or the node. */
  id: string;
  /** Absent for a node. */
  agent?: Agent;
  /** The memory that a record's bare `loc` is in. */
  memory?: string | null;
  /** A name for a call, and for what it starts, that is the same in every try and does not depend on timing. */
  nameOf(call: Pick<CodeCall, "id" | "path">): string;
}

/** What a node adds to a call of a tool. */
interface FromNode {
  /** Its own tool, where it calls none of the Flow's. */
  tool?: Tool<unknown> | GraphTool;
  /** Its context, for calls inside this one. */
  node?: NodeContext<unknown>;
  onThrow?(error: unknown): void;
}

/** Checks a call's arguments, and plans to run the tool's function or its graph. */
export async function planTool(
  source: CallSource,
  call: CodeCall,
  fromNode: FromNode = {},
): Promise<CallPlan> {
  const { name, args } = call;
  const tool = fromNode.tool ?? source.host.tools.get(name);
  // A question that a person has been asked stays open, so that their approval is not spent on a missing tool.
  if (!tool && source.scope.calls.get(call.id)?.asked?.kind === "approval")
    throw new RunFailure(
      "TOOL_FAILED",
      `The tool ${name} is not available here. Connect its server, then retry.`,
    );
  if (!tool) throw new Error(`The tool ${name} is not available here.`);
  // The tool gets a copy of its own: the journal holds the arguments too.
  const copy = toJson(args);
  const checked = tool.parameters ? await check(tool.parameters, copy) : { value: copy };
  if ("fault" in checked)
    throw new Refusal(
      "INVALID_ARGUMENTS",
      `${name} takes one object that fits its schema:\n${isObject(args) ? checked.fault : usageOf(tool)}`,
    );
  const { needsApproval } = tool;
  if ("graph" in tool)
    return { ...planGraph(source, call, tool.graph, copyInputs(checked.value)), needsApproval };
  return {
    kind: "work",
    repeatable: tool.repeatable === true || (tool.idempotent === true && "idempotent"),
    needsApproval,
    async perform(signal, idempotencyKey): Promise<CallOutcome> {
      const { host, journal, id: agentId } = source;
      const files = workspaceFor(source);
      const records = recordsFor(source, idempotencyKey);
      const clean = <Value>(value: Value) => secretsOf(host).clean(value, () => [args, files.textsRead]);
      let given: unknown;
      try {
        given = await tool.run(checked.value, {
          runId: journal.id,
          agentId,
          signal,
          files,
          records,
          idempotencyKey,
          node: fromNode.node,
        });
      } catch (error) {
        fromNode.onThrow?.(error);
        const { value: message, redacted } = clean(messageOf(error));
        if (redacted) return { error: { message }, redacted };
        throw error;
      }
      // The tool has done its work, so nothing about its result may make the call count as failed.
      const refused = new Set<string>();
      const result = given === undefined ? {} : clean(salvage(given, (reason) => refused.add(reason)));
      const outcome = { ...result, refused: refused.size > 0 ? [...refused].slice(0, 10) : undefined };
      if (files.changes.length === 0) return outcome;
      return {
        ...outcome,
        changes: [...files.changes],
        isStale: () => tool.repeatable === true && files.isStale,
      };
    },
  };
}

function usageOf({ name, description, parameters = {} }: Tool<unknown> | GraphTool): string {
  return signatureOf({ name, description, parameters: jsonSchemaOf(parameters, `"${name}"`) });
}

const ownFiles = new WeakMap<Agent, OwnFiles>();

/** The workspace as one call of an agent or a node sees it. */
export function workspaceFor({ journal, agent }: CallSource): Workspace {
  const { files } = journal.state;
  if (!agent?.caller) return new Workspace(files);
  const own = ownFiles.get(agent) ?? ownFilesOf(agent.origin.inputs ?? {}, files);
  ownFiles.set(agent, own);
  return new Workspace(files, own);
}

/** Plans to run a graph inside the run. Throws if the graph cannot load. */
export function planGraph(
  source: CallSource,
  call: CodeCall,
  given: object,
  inputs: JsonObject,
  isItem?: true,
): CallPlan {
  const { nodeTypes } = source.host;
  const graph = nodeTypes.copyOf(given);
  const failure = failureOf(nodeTypes.compile(graph).problems);
  if (failure) throw new Error(failure.message);
  return {
    kind: "nested",
    start: (nesting) => nesting.graph(call.id, source.nameOf(call), { graph, inputs, isItem }),
  };
}

/** The records as a run may reach them. Each change under a key has a receipt, by which the store makes it only once. */
export function recordsFor(
  { host, journal, memory }: Pick<CallSource, "host" | "journal" | "memory">,
  key?: string,
): RunRecords {
  const requester = {
    runId: journal.id,
    memory: memory ?? DEFAULT_MEMORY,
    asSelf: journal.state.settings.asSelf === true,
  };
  let changes = 0;
  const nextReceipt = (): string | undefined => key && (changes++ === 0 ? key : `${key}/${changes}`);
  return {
    get: (urn) => host.records.read(requester, urn),
    change: (urn, fieldsFor) => host.records.change(requester, nextReceipt(), urn, fieldsFor),
  };
}

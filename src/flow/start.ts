import { type GivenInputs, handOver, takeInputs } from "../agent/given-inputs";
import { checkedFiles, rootQuery } from "../agent/user-input";
import { type Failure, invalid, messageOf } from "../base/errors";
import { newId } from "../base/hash";
import { isObject, type JsonObject } from "../base/json";
import { DEFAULT_AGENT_LIMITS, type Settings } from "../contracts/limits";
import { problemsOf } from "../graph/compile/compile";
import type { Graph } from "../graph/format/graph-schema";
import { failureOf } from "../graph/format/problems";
import type { Draft } from "../run/events/events";
import type { SpareReply } from "../run/events/run-events";
import { Journal } from "../run/journal";
import type { Run } from "../run/run";
import { offerReplies, repliesAmong } from "../run/views/paid-replies";
import { jsonSchemaOf } from "../tools/schema";
import { type Bounds, capped, limitsOf, overlay } from "./ceilings";
import { modelsUsed } from "./driver/drives";
import type { StartOptions } from "./flow-options";
import { type Host, InnerFlow, settingsFrom } from "./host";
import { checkRoom } from "./reading";

/** The journal of a new run. */
export function begin(
  host: Host,
  bounds: Bounds,
  task: string | Graph,
  options: StartOptions & { attachments?: string[] },
): Journal {
  const defaults = {
    ...DEFAULT_AGENT_LIMITS,
    maxOutputLength: undefined,
    limits: {},
    ...(options.asSelf && { asSelf: true as const }),
    ...settingsFrom(host),
    seed: newId(),
  };
  const settings = capped(overlay<Settings>(defaults, bounds), bounds);
  const journal = new Journal();
  const given = takeInputs(options.inputs);
  checkRoom(journal.state, given.files.values());
  const { first, failure } = openingOf(host, bounds, task, settings, given.fields, options);
  journal.append([
    first,
    ...(options.reuse ? offerReplies(repliesToReuse(host, options.reuse)) : []),
    ...handOver(journal, given.files),
  ]);
  if (failure) journal.append([{ type: "run_halted", failure }]);
  return journal;
}

/** A run's first event, and why it cannot run if it is about a graph that does not load. */
function openingOf(
  host: Host,
  bounds: Bounds,
  task: string | Graph,
  settings: Settings,
  inputs: GivenInputs["fields"],
  options: StartOptions,
): { first: Draft; failure?: Failure } {
  if (typeof task === "string") {
    const outputSchema = options.outputSchema && jsonSchemaOf(options.outputSchema, "the output");
    return { first: rootQuery(task, settings, inputs, { ...options, outputSchema }) };
  }
  if (!isObject(task)) throw invalid("A run starts from a query or a graph.");
  if (options.model || options.outputSchema)
    throw invalid("A graph's nodes name their own models and outputs.");
  const { graph, failure } = load(host, task, inputs.inputs);
  const limits = failure ? {} : limitsOf(graph);
  const start = { graph, ...inputs, files: checkedFiles(options.files) };
  return {
    first: { type: "graph_started", ...start, settings: capped(overlay(settings, { limits }), bounds) },
    failure,
  };
}

function load(
  { nodeTypes }: Host,
  given: object,
  inputs: JsonObject,
): { graph: JsonObject; failure?: Failure } {
  try {
    const graph = nodeTypes.copyOf(given);
    return { graph, failure: failureOf(problemsOf(nodeTypes.compile(graph), inputs)) };
  } catch (error) {
    return {
      graph: {},
      failure: { code: "GRAPH_INVALID", message: `The graph must be JSON. ${messageOf(error)}` },
    };
  }
}

/**
 * The replies of an earlier run, for a new one to take. A request's hash knows a function only by its text, which two
 * closures may share. So where the page has seen that another function gave a reply, that one is left out.
 */
function repliesToReuse({ models }: Host, { journal, events }: Run): SpareReply[] {
  const isAnother = (name: string): boolean => {
    const then = modelsUsed.get(journal)?.get(name)?.source;
    const now = models.get(name)?.source;
    if (then instanceof InnerFlow) return !(now instanceof InnerFlow && now.host === then.host);
    return typeof then === "function" && then !== now;
  };
  return repliesAmong(journal, events).filter(({ reply }) => !isAnother(reply.model));
}

import { Flow, LlmNode } from "tabloom";
import { graph, typesOf } from "./graphs.js";

/** An `LlmNode` class from its methods. Its prompt is its type unless it says otherwise. */
export function stage(type, methods = {}) {
  class Stage extends LlmNode {
    static type = type;
  }
  Object.assign(Stage.prototype, { getPrompt: () => type }, methods);
  return Stage;
}

export const tool = (name, run, more) => ({ name, description: "", run, ...more });
export const calls = (...names) => ({
  text: "",
  toolCalls: names.map((call) => (typeof call === "string" ? { name: call, args: {} } : call)),
});

/**
 * A scripted model that gives each node its replies in turn, and then "ok". An Error is thrown, and a function
 * is called with the request. `model.requests` has what it was asked.
 */
export function replying(script = {}) {
  async function model(request) {
    const turn = model.requests.filter(({ agentId }) => agentId === request.agentId).length;
    model.requests.push(request);
    const entry = script[request.agentId]?.[turn] ?? "ok";
    const reply = typeof entry === "function" ? await entry(request) : entry;
    if (reply instanceof Error) throw reply;
    return {
      usage: { inputTokens: 10, outputTokens: 1 },
      ...(typeof reply === "string" ? { text: reply } : reply),
    };
  }
  model.requests = [];
  /** The messages of a node's latest request, as `role: content`. */
  model.seen = (id) =>
    model.requests
      .findLast(({ agentId }) => agentId === id)
      .messages.map(({ role, content }) => `${role}: ${content}`);
  return model;
}

/** A conversation of stages, each under its type as its id. The first is the entry. */
export function converse(stages, script, { edges, fields, nodes, types = {}, ...options } = {}) {
  const model = replying(script);
  const flow = new Flow({ model, nodeTypes: [...stages, ...typesOf(types)], ...options });
  const given = graph({ ...Object.fromEntries(stages.map(({ type }) => [type, type])), ...nodes }, edges, {
    entry: stages[0].type,
    requiresUserMessage: true,
    ...fields,
  });
  async function talk(...texts) {
    let run = flow.start(given);
    if (texts.length === 0) return flow.drive(run);
    for (const text of texts) run = await flow.send(run, text);
    return run;
  }
  return { flow, model, graph: given, talk };
}

import * as v from "valibot";
import { toJson } from "../../base/packing/packing";
import { DEFAULT_AGENT_LIMITS, type Settings } from "../../contracts/limits";
import type { RunEvent } from "../../run/events/events";
import { ROOT } from "../../run/state/agent";
import { checkEvents, parse } from "./check-events";
import { type Folder, jsonLines } from "./folder";

const MAX_DEPTH = 200;

const text = v.nullish(v.string(), "");
const count = v.nullish(v.number(), 0);
const names = v.nullish(v.array(v.string()), []);

const AgentFile = v.object({ agent_id: v.string(), parent_agent_id: v.nullish(v.string()), query: text });
const Node = v.object({
  type: v.string(),
  content: text,
  reply: text,
  code: text,
  model: text,
  output: text,
  error: text,
  result: v.optional(v.unknown(), null),
  input_tokens: count,
  output_tokens: count,
  waiting_on: names,
  resumed_from: names,
});

interface Recorded extends v.InferOutput<typeof AgentFile> {
  nodes: v.InferOutput<typeof Node>[];
}

const SETTINGS: Settings = {
  ...DEFAULT_AGENT_LIMITS,
  limits: {},
  tools: [],
  seed: "",
  recordedBy: "rlmflow",
};

/**
 * A saved rlmflow run as a journal. rlmflow keeps a list of nodes for each agent, and no order between agents. So
 * each child's events are put just after the event in which its parent waits for it.
 */
export async function readRlmflow(folder: Folder): Promise<RunEvent[]> {
  const agents = new Map<string, Recorded>();
  for (const path of folder.holding("session.jsonl")) {
    const agent = await folder.json(`${path}agent.json`, (json) => parse(AgentFile, json));
    const session = `${path}session.jsonl`;
    const nodes = jsonLines(session, await folder.text(session), (line) =>
      parse(Node, toJson(JSON.parse(line))),
    );
    if (agents.has(agent.agent_id))
      throw new Error(`It holds the agent "${agent.agent_id}" twice. Zip one run at a time.`);
    if (nodes[0]?.type !== "user_query") throw new Error(`${session} does not begin with a user_query.`);
    agents.set(agent.agent_id, { ...agent, nodes });
  }

  const childrenOf = Map.groupBy(agents.values(), (agent) => agent.parent_agent_id);
  const unplaced = new Set(agents.values());
  const events: object[] = [];
  const add = (agent: Recorded, seq: number): void => {
    events.push({
      ...payload(agent, seq),
      id: `e${events.length}`,
      at: 0,
      elapsed: 0,
      agentId: agent.agent_id,
      seq,
    });
  };
  /** Adds the first event of each agent that has not been placed yet, and gives those agents. */
  const begin = (candidates: (Recorded | undefined)[]): Recorded[] => {
    const begun = candidates.filter(
      (agent): agent is Recorded => agent !== undefined && unplaced.delete(agent),
    );
    for (const agent of begun) add(agent, 0);
    return begun;
  };
  /** Adds the rest of an agent's events, and those of its descendants. */
  const follow = (agent: Recorded, depth: number): void => {
    if (depth > MAX_DEPTH)
      throw new Error(`Its agents are nested over ${MAX_DEPTH} deep, which is the limit.`);
    for (const [seq, node] of agent.nodes.entries()) {
      const children = begin(node.waiting_on.map((id) => agents.get(id)));
      if (seq > 0) add(agent, seq);
      for (const child of children) follow(child, depth + 1);
    }
    for (const child of begin(childrenOf.get(agent.agent_id) ?? [])) follow(child, depth + 1);
  };
  for (const root of begin([agents.get(ROOT)])) follow(root, 0);
  const [stray] = unplaced;
  if (stray)
    throw new Error(`The agent "${stray.agent_id}" does not descend from "${ROOT}". A folder is missing.`);
  return checkEvents(events);
}

/** The fields of the event that stands for an agent's node. */
function payload({ nodes, query, parent_agent_id }: Recorded, seq: number): object {
  const node = nodes[seq] as v.InferOutput<typeof Node>;
  const { type, content, reply, code, model, output, error, result } = node;
  const report = { type, output, resumedFrom: node.resumed_from };
  switch (type) {
    case "user_query":
      if (seq > 0) return { type, content };
      return {
        type,
        content: query || content,
        ...(parent_agent_id ? { parentId: parent_agent_id } : { settings: SETTINGS }),
      };
    case "llm_action":
      return { type, model };
    case "llm_output":
      return { type, reply, code, model, inputTokens: node.input_tokens, outputTokens: node.output_tokens };
    case "exec_action":
      return { type, code };
    case "resume_action":
      return { type, code, resumedFrom: node.resumed_from };
    case "supervising_output":
      return { ...report, waitingOn: node.waiting_on };
    case "error_output":
      return { ...report, content, error, ending: "threw" };
    case "done_output":
      return { ...report, content, result, ending: "done" };
    default:
      return { ...report, content, ending: "returned" };
  }
}

import { isObject, type Json } from "../../base/json";
import { MAX_NESTING } from "./graph-schema";

const TOOL_NAMES = new Map([
  ["hadron_read_node", "read_record"],
  ["hadron_create_node", "create_record"],
  ["hadron_update_node", "update_record"],
  ["hadron_log", "log"],
  ["hadron_fail", "fail"],
]);

/** Brings a graph's prompt nodes from Hadron's spelling to ours, in place: `content` and `data` go under `config`. */
export function adoptHadronNames(graph: Json | undefined, depth = 0): void {
  if (!isObject(graph) || !Array.isArray(graph.nodes) || depth > MAX_NESTING) return;
  for (const node of graph.nodes.filter(isObject)) {
    adoptHadronNames(node.subgraph, depth + 1);
    if (node.type === undefined && typeof node.content === "string") node.type = "prompt";
    if (node.type !== "prompt") continue;
    const { content, data, config: given } = node;
    const config = {
      ...(content !== undefined && { content }),
      ...(isObject(data) && data),
      ...(isObject(given) && given),
    } as Record<string, Json>;
    if (Array.isArray(config.tools))
      config.tools = config.tools.map((name) => TOOL_NAMES.get(name as string) ?? name);
    node.config = config;
    delete node.content;
    if (isObject(data)) delete node.data;
  }
}

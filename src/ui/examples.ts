import { type Graph, importGraph, type ModelFunction, type ModelReply } from "../index";
import { stream } from "./demo";

export interface Example {
  file: string;
  name: string;
  about: string;
}

export const EXAMPLES: Example[] = [
  { file: "caption", name: "Caption pipeline", about: "One model describes a picture, another sums it up." },
  { file: "rollout", name: "Grid-world rollout", about: "A loop in which a model moves and a world steps." },
  {
    file: "reflect",
    name: "Reflect and retry",
    about: "A loop around that loop, which learns from a failed try.",
  },
  { file: "react", name: "ReAct", about: "A router sends each action down its tool's branch." },
  { file: "quote", name: "Insurance quote", about: "A conversation in three stages, with tools and state." },
  { file: "invoice", name: "Invoice extraction", about: "One request, and JSON that is held to a schema." },
  { file: "workers", name: "Parallel workers", about: "Two argue side by side, and a third joins them." },
  { file: "triage", name: "Support triage", about: "Conditions route a ticket, or let it fall through." },
  { file: "review", name: "Draft and review", about: "A cycle that goes round until it is approved." },
];

/** A scripted reply, for a prompt whose last message has the text `when`. */
type Rule = Partial<ModelReply> & { when?: string; reply?: string };

export async function loadExample({ file }: Example): Promise<Graph> {
  const response = await fetch(`examples/${file}.json`);
  if (!response.ok) throw new Error(`The example could not be loaded (status ${response.status}).`);
  return importGraph(await response.text());
}

/** The rules in each node's `scripted` field, by the id that a run knows the node by. */
function scriptsOf({ nodes }: Graph, prefix = ""): [string, Rule[]][] {
  return nodes.flatMap(({ id, type, scripted, subgraph }) =>
    subgraph
      ? scriptsOf(subgraph, type === "map" ? "" : `${prefix}${id}__`)
      : [[prefix + id, (scripted ?? []) as Rule[]]],
  );
}

/** A scripted graph's model: for each node, the first of its rules that fits. */
export function scriptedModelOf(graph: Graph): ModelFunction {
  return async (request) => {
    const prompt = request.messages.at(-1)?.content.toLowerCase() ?? "";
    const rule = new Map(scriptsOf(graph))
      .get(request.agentId)
      ?.find(({ when = "" }) => prompt.includes(when.toLowerCase()));
    if (!rule)
      throw new Error('The scripted model has no reply to this. In the editor, choose "Use my models".');
    return { text: await stream(rule.reply ?? "", request), toolCalls: rule.toolCalls };
  };
}

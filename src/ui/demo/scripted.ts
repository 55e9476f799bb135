// Models that only supply replies, for the demo and for graphs that carry their own.

import type { Graph, ModelFunction, ModelReply, ModelRequest, Run } from "../../index";
import { flatIds } from "../../index";
import { replyTo } from "./demo";

export const DEMO_MODEL = "scripted";

export const demoModel: ModelFunction = (request) => stream(replyTo(request), request);

export function isScripted(run: Run): boolean {
  const [first] = run.at(0).events;
  return first?.type === "user_query" ? first.model === DEMO_MODEL : Boolean(run.graph?.scripted);
}

/** A scripted reply, for a prompt whose last message has the text `when`. */
type Rule = Partial<ModelReply> & { when?: string; reply?: string };

/** The rules in each node's `scripted` field, by the id that a run knows the node by. */
function scriptsOf({ nodes }: Graph, prefix = ""): [string, Rule[]][] {
  return nodes.flatMap(({ id, type, scripted, subgraph }) =>
    subgraph
      ? scriptsOf(subgraph, type === "map" ? "" : flatIds.prefixOf([prefix + id]))
      : [[prefix + id, (scripted ?? []) as Rule[]]],
  );
}

let latest: { script: string; model: ModelFunction } | undefined;

/** A scripted graph's model. While its script stays the same it is the same function, so its replies can be reused. */
export function scriptedModelOf(graph: Graph): ModelFunction {
  const scripts = scriptsOf(graph);
  const script = JSON.stringify(scripts.filter(([, rules]) => rules.length > 0));
  // Replies are reused by the model's identity, which for a function includes its name. So the script is its name.
  if (latest?.script !== script)
    latest = { script, model: Object.defineProperty(modelFor(new Map(scripts)), "name", { value: script }) };
  return latest.model;
}

/** For each node, the first of its rules that fits. */
function modelFor(scripts: Map<string, Rule[]>): ModelFunction {
  return async (request) => {
    const prompt = request.messages.at(-1)?.content.toLowerCase() ?? "";
    const rule = scripts.get(request.agentId)?.find(({ when = "" }) => prompt.includes(when.toLowerCase()));
    if (!rule)
      throw new Error('The scripted model has no reply to this. In the editor, choose "Use my models".');
    return { text: await stream(rule.reply ?? "", request), toolCalls: rule.toolCalls };
  };
}

/** Paces a scripted reply like a quick model's, so that there is something to watch. */
async function stream(text: string, { onToken, signal }: ModelRequest): Promise<string> {
  // In a hidden tab timers are throttled to one a second or fewer, so there the pacing is dropped.
  for (let sent = 0; sent < text.length && !signal.aborted && !document.hidden; sent += 12) {
    onToken(text.slice(sent, sent + 12));
    await new Promise((resolve) => setTimeout(resolve, 10 + Math.random() * 20));
  }
  return text;
}

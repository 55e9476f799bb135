// Scripted models: they supply replies and nothing else. The real engine does the rest.

export const js = (code) => `\`\`\`js\n${code}\n\`\`\``;

/** Marks a script's entry as a whole reply, where by default it is a cell's code. */
export const say = (text) => ({ text });

/**
 * A model that gives each agent its cells in turn. `script` is the root's list of cells, or lists by
 * agent id, with `*` for any other. A cell may be a function of the request. One-shot queries are echoed.
 * `model.requests` has what it was asked.
 */
export function scripted(script) {
  const scripts = Array.isArray(script) ? { root: script } : script;
  async function model(request) {
    const { agentId, messages } = request;
    model.requests.push({ agentId, messages });
    if (messages[0].role !== "system") return `echo: ${messages[0].content}`;
    const turn = messages.filter(({ role }) => role === "assistant").length;
    const entry = (scripts[agentId] ?? scripts["*"])?.[turn];
    const cell = typeof entry === "function" ? await entry(request) : entry;
    if (cell === undefined) throw new Error(`The script has no turn ${turn} for ${agentId}.`);
    return typeof cell === "string" ? js(cell) : cell;
  }
  model.requests = [];
  /** The last message of an agent's latest prompt. */
  model.lastTold = (agentId = "root") =>
    model.requests.findLast((r) => r.agentId === agentId).messages.at(-1).content;
  return model;
}

import { hash } from "./random.js";

function isInjected(error) {
  return /fault #/.test(error.message);
}

export async function insist(work) {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isInjected(error)) throw error;
    }
  }
}

/** Pays exactly once whatever happens, as a careful author would. */
async function settle(key, pay, io) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await pay({ key, attempt });
    } catch (error) {
      if (error.code !== "OUTCOME_UNKNOWN" && !isInjected(error)) throw error;
      if (error.code === "OUTCOME_UNKNOWN" && (await io.tool("paid", { key }))) return;
    }
  }
}

/**
 * What generated cells and nodes do: each step turns a value into the next, through `io`. Every request is named
 * after the value so far, so one that comes twice is a repeat. Cells get this function's source.
 */
export async function perform(steps, first, io) {
  let value = first;
  for (const { kind, id, careful, tool, branches, children, waitsForAll } of steps) {
    const key = `${id}:${value}`;
    const tried = careful ? insist : (work) => work();
    const kinds = {
      query: () => tried(() => io.query(`task:query:${key}`)),
      // Only cells have batches. A failed slot is left out, so the result then lacks it.
      batch: async () => {
        const prompts = ["a", "b", "c"].map((part) => `task:query:${id}${part}:${value}`);
        return (await io.batch(prompts)).filter((reply) => typeof reply === "string");
      },
      look: () => tried(() => io.tool("look", { key })),
      pay: async () => {
        const pay = (args) => io.tool(tool, args);
        await (careful ? settle(key, pay, io) : pay({ key, attempt: 0 }));
      },
      ask: () => io.ask(key),
      agents: () => io.agents(children.map((child) => `task:agent:${child}:${value}`)),
      graph: () => io.tool(id, { value }),
      local: () => io.local(key),
      fork: async () => {
        const all = branches.map((branch) => perform(branch, value, io));
        if (waitsForAll) await Promise.allSettled(all);
        return Promise.all(all);
      },
    };
    value = hash(key, await kinds[kind]());
  }
  return value;
}

/** How an agent's first cell, or a code node, begins. Chance and the clock go into a call, where a replay must match them. */
export const PRELUDE = `${[hash, isInjected, insist, settle, perform].join("\n")}
const tools = (name) => globalThis[name];
const io = {
  query: (prompt) => llm_query(prompt),
  batch: (prompts) => llm_query_batched(prompts),
  tool: (name, args) => tools(name)(name === "paid" ? { ...args, noise: [Math.random(), Date.now()] } : args),
  ask: (question) => ask_user(question),
  agents: (queries) => launch_subagents(queries.map((query) => ({ query }))),
  async local(key) {
    await new Promise((resolve) => setTimeout(resolve, 1));
    const path = hash(key);
    await append_file({ path, content: key });
    await tools("paid")({ key, noise: [Math.random(), Date.now()] });
    return read_file({ path });
  },
};`;

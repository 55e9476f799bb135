import { FILE_TOOLS, go, LlmNode } from "tabloom";
import { worded } from "./model.js";
import { hash } from "./random.js";
import { insist, perform } from "./steps.js";

function ioOf(context, page) {
  return {
    query: async (content) =>
      (await context.model({ messages: [{ role: "user", content: worded(content, page.wording) }] })).text,
    tool: (name, args) => context.tool(name, args),
    ask: (question) => context.ask(question),
    agents: (queries) => Promise.all(queries.map((query) => context.agent(worded(query, page.wording)))),
    local: (key) =>
      context.record(
        "outer",
        (inner) =>
          Promise.all(
            ["a", "b"].map((part) =>
              insist(() => ioOf(inner, page).query(`task:query:inner:${hash(key, part)}`)),
            ),
          ),
        { args: key, repeatable: true },
      ),
  };
}

/** The tools of a generated program. All that they do outside goes through the page. */
export function toolsOf(program, page) {
  const pay = (args) => page.cause(args);
  return [
    { name: "pay", run: pay },
    { name: "approved", needsApproval: true, run: pay },
    { name: "paid", repeatable: true, run: ({ key }) => page.hasCaused(key) },
    { name: "look", repeatable: true, run: ({ key }) => page.look(key) },
    ...FILE_TOOLS.filter(({ name }) => name === "append_file" || name === "read_file"),
    ...Object.entries(program.graphs).map(([name, graph]) => ({ name, graph })),
  ].map((tool) => ({ description: "Simulated.", ...tool }));
}

export function nodeTypesOf(page) {
  class Stage extends LlmNode {
    static type = "stage";
    getPrompt({ nodes, context }) {
      return worded(hash(this.context.nodeId, nodes, context), page.wording);
    }
    getTools() {
      const note = ({ key }) => {
        this.saveState({ notes: [...(this.getState().notes ?? []), key] });
        this.saveContext({ latest: key });
      };
      const consult = async ({ key }) =>
        this.saveState({ advice: await this.invoke(Adviser, `task:query:advice:${hash(key)}`) });
      const own = { note, consult, hand_over: () => go(this.context.config.other) };
      const described = ([name, run]) => ({ name, description: "Simulated.", repeatable: true, run });
      return ["pay", "paid", ...Object.entries(own).map(described)];
    }
    async onResponse(text) {
      return perform(this.context.config.steps, text, ioOf(this.context, page));
    }
  }
  class Adviser extends LlmNode {
    static type = "adviser";
    getPrompt() {
      return "Advise.";
    }
  }
  async function work({ value }, context) {
    context.state.firings = (context.state.firings ?? 0) + 1;
    return { value: await perform(context.config.steps, hash(value, context.state), ioOf(context, page)) };
  }
  async function act({ value }, context) {
    const { name, careful, asks } = context.config;
    const key = `${name}:${value}`;
    const advice = asks && (await ioOf(context, page).query(`task:query:${key}`));
    const receipt = await page.cause({ key, nodeId: context.nodeId, cannotFail: careful });
    return { value: hash(key, advice), receipt, data: { side: hash(key).charCodeAt(1) % 2 } };
  }
  const join = (inputs, { config }) => ({ value: hash(config.name, Object.entries(inputs).sort()) });
  const split = ({ value }) => ({ items: [`${value}a`, `${value}b`] });
  const repeatable = Object.entries({ work, join, split }).map(([type, run]) => ({
    type,
    run,
    repeatable: true,
  }));
  return [Stage, { type: "act", run: act }, ...repeatable];
}

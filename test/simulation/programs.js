import { randomFrom } from "./random.js";
import { PRELUDE } from "./steps.js";

/** How many steps and nodes a program has before it stops nesting. In a small one, faults meet more often. */
const SIZES = [3, 3, 4, 4, 7];

/**
 * A generated agent, graph or conversation: its `task`, the `cells` of each agent, the `graphs` that are tools, and
 * the `turns` of its user. Its result does not depend on timing, nor on any fault that it recovers from.
 */
export function generate(seed) {
  const random = randomFrom("program", seed);
  const program = { cells: {}, graphs: {}, turns: [] };
  const size = random.pick(SIZES);
  let count = 0;
  const newId = () => `n${count++}`;
  const nests = (weight) => (count < size ? weight : 0);

  /** Below a cell, an uncaught error would be the model's to mend, so all code there is `careful`. */
  function steps(careful, most = 2, place = "node") {
    return random.list(1, most, () => {
      const weights = { query: 3, pay: 4, look: 1, ask: 1, local: 1, batch: place === "cell" ? 2 : 0 };
      const agents = place === "code node" ? 0 : nests(2);
      const kind = random.weighted({ ...weights, agents, graph: nests(1), fork: nests(4) });
      const step = { kind, id: newId(), careful: careful || random.oneIn(2) };
      if (kind === "pay") step.tool = random.oneIn(6) ? "approved" : "pay";
      if (kind === "agents") step.children = random.list(1, 2, agent);
      if (kind === "graph") program.graphs[step.id] = graph(careful);
      if (kind !== "fork") return step;
      return {
        ...step,
        waitsForAll: random.oneIn(2),
        branches: random.list(2, 3, () => steps(careful, 2, place)),
      };
    });
  }

  function agent() {
    const id = newId();
    const cells = random.list(
      1,
      count < size ? 2 : 1,
      () => `value = await perform(${JSON.stringify(steps(true, 2, "cell"))}, value, io); print(value);`,
    );
    const endOf = (index) =>
      index === cells.length - 1 ? "done(value)" : random.oneIn(4) ? 'throw new Error("A slip.")' : "";
    program.cells[id] = cells.map((code, index) => `${code} ${endOf(index)}`);
    program.cells[id][0] = `${PRELUDE}\n${program.cells[id][0]}`;
    return id;
  }

  function graph(careful, most = 2, portName = "value") {
    const [nodes, edges] = [[], []];
    const add = (type, config, more) => nodes[nodes.push({ id: newId(), type, config, ...more }) - 1].id;
    const wire = ([source, sourceHandle], target, targetHandle = "value") =>
      edges.push({ source, sourceHandle, target, targetHandle });
    const after = (from, id, handle = "value") => wire(from, id) && [id, handle];
    const chain = (from, length = 2) => random.list(1, length, () => 0).reduce(item, from);
    const join = (...ends) => {
      const id = add("join", { name: `n${count}` });
      for (const [index, end] of ends.entries()) wire(end, id, `in${index}`);
      return [id, "value"];
    };
    const hop = (kind, config) => {
      const output = { writeTo: `log${count}`, mode: "append" };
      return add("prompt", { content: `task:${kind}:n${count}:{{value}}`, output, ...config });
    };
    const items = {
      work: (from) => after(from, add("work", { steps: steps(careful) })),
      act: (from) => after(from, add("act", { name: `n${count}`, careful, asks: random.oneIn(2) })),
      llm: (from) => after(from, add("llmCall", { template: `task:query:n${count}:{value}` }), "text"),
      code(from) {
        const program = JSON.stringify(steps(careful, 2, "code node"));
        return after(
          from,
          add("code", { code: `${PRELUDE}\nreturn { value: await perform(${program}, inputs.value, io) }` }),
        );
      },
      agent: (from) => after(from, add("agent", { query: `task:agent:${agent()}:{value}` }), "result"),
      fork: (from) => join(chain(from, 1), chain(from, 1)),
      map(from) {
        const items = after(from, add("split"), "items");
        const id = add("map", {}, { subgraph: graph(careful, 1, "item") });
        wire(items, id, "items");
        return join([id, "results"]);
      },
      loop(from) {
        const [start, end] = [`n${count}`, `n${count + 1}`];
        add("iterIn", { pairedWith: end, step_budget: 2 });
        add("iterOut", { pairedWith: start, ports: [{ name: "x" }] });
        wire(from, start, "iterout_x");
        wire(chain([start, "iterout_x"]), end, "x");
        return [end, "final_x"];
      },
      route(from) {
        const isHop = random.oneIn(2);
        const extractionSpec = [{ field: "side", shape: "number" }];
        const head = isHop ? hop("choose", { extractionSpec }) : add("act", { name: `n${count}` });
        const ends = [hop("query"), hop("clerk", { tools: ["create_record", "pay", "paid"] })];
        // No run writes the record, but the route has to read it.
        const condition = { or: [{ var: "memory.flags.on" }, { var: "output.data.side" }] };
        edges.push({ source: head, target: ends[0], name: "next.1", condition });
        edges.push({ source: head, target: ends[1], name: "next.2" });
        wire(from, head);
        return join(...ends.map((id) => after(from, id, "text")));
      },
    };
    function item(from) {
      const nested = { agent: nests(2), fork: nests(3), loop: nests(3), map: nests(1) };
      return items[random.weighted({ work: 4, act: 3, llm: 2, code: 3, route: careful ? 0 : 3, ...nested })](
        from,
      );
    }
    const last = chain([add("graphIn", { portName }), "value"], most);
    wire(last, add("graphOut", { portName: "value" }));
    return { nodes, edges };
  }

  function conversation() {
    program.turns = random.list(1, 2, () =>
      random.list(0, 3, () => random.pick(["pay", "pay", "note", "consult", "hand_over"])),
    );
    program.turns.push(["terminate_session"]);
    const stage = (id, other) => ({ id, type: "stage", config: { other, steps: steps(false, 1) } });
    return {
      nodes: [stage("front", "back"), stage("back", "front")],
      entry: "front",
      requiresUserMessage: true,
    };
  }

  program.kind = random.weighted({ agent: 3, graph: 5, conversation: 2 });
  const tasks = { agent: () => `task:agent:${agent()}:start`, graph: () => graph(false), conversation };
  program.task = tasks[program.kind]();
  return program;
}

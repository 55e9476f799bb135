import fc from "fast-check";
import { expect } from "vitest";
import { constant, graph, input, loop, output } from "./graphs.js";
import { afterTicks } from "./waiting.js";

// A program is a list of items. Each takes `a` from its own list so far, and `b` from anywhere in sight.
export const { program } = fc.letrec((tie) => {
  const picks = { a: fc.nat(), b: fc.nat(), salt: fc.nat(50) };
  const op = fc.record({ kind: fc.constant("op"), needsB: fc.boolean(), ...picks });
  const block = fc.record({
    kind: fc.constantFrom("loop", "composite"),
    budget: fc.integer({ min: 1, max: 3 }),
    body: tie("program"),
    ...picks,
  });
  return {
    program: fc.array(tie("item"), { minLength: 1, maxLength: 4 }),
    item: fc.oneof({ maxDepth: 3, depthSize: "large" }, op, op, block),
  };
});

/** Leaves its output out one time in five, which makes branches that are not taken. */
function operate(a, b, salt) {
  const value = ((a ?? 1) * 7 + (b ?? 2) * 3 + salt) % 101;
  return value % 5 === 0 ? undefined : value;
}
const saysStop = (value) => value % 4 === 0;
const pick = (list, n) => list[n % list.length];

/** The plain serial meaning of a program. Every value that an op gives goes into `trace`. */
function evaluate(items, first, outer, trace) {
  const local = [first];
  for (const { kind, salt, needsB, budget, body, ...picks } of items) {
    const [a, b] = [pick(local, picks.a), pick([...outer, ...local], picks.b)];
    let value;
    if (kind === "op" && (needsB ? b !== undefined : (a ?? b) !== undefined)) {
      value = operate(a, b, salt);
      trace.push(value);
    }
    if (kind === "composite") value = evaluate(body, a, [b], trace);
    for (let step = 0; kind === "loop" && a !== undefined && step < budget; step++) {
      const last = evaluate(body, step === 0 ? a : value, [...outer, ...local], trace);
      value = last ?? value;
      if (last !== undefined && saysStop(last)) break;
    }
    local.push(value);
  }
  return local.at(-1);
}

/** Draws a program into `nodes` and `edges`, and gives the handle that has its value. */
function draw(items, first, outer, nodes, edges) {
  const local = [first];
  for (const { kind, salt, needsB, budget, body, ...picks } of items) {
    const [a, b] = [pick(local, picks.a), pick([...outer, ...local], picks.b)];
    const id = `n${Object.keys(nodes).length}`;
    if (kind === "op") nodes[id] = ["op", { salt, needsB }];
    if (kind === "composite") {
      const [inner, wires] = [{ a: input("a"), b: input("b"), o: output("value") }, []];
      wires.push(`${draw(body, "a", ["b"], inner, wires)} > o`);
      nodes[id] = { type: "composite", subgraph: graph(inner, wires.join(";")) };
    }
    if (kind === "loop") {
      Object.assign(nodes, {
        [id]: "pass",
        [`${id}Stop`]: "stops",
        ...loop(id, { budget, carry: ["x", "tick"] }),
      });
      const last = draw(body, id, [...outer, ...local], nodes, edges);
      edges.push(
        `${a} > ${id}In.init_x; ${id}In.init_x > ${id}; ${id}In.iterout_x > ${id}; ${id}In.step > ${id}Out.tick`,
      );
      edges.push(`${last} > ${id}Out.x; ${last} > ${id}Stop; ${id}Stop > ${id}Out.stop`);
    } else edges.push(`${a} > ${id}.a; ${b} > ${id}.b`);
    local.push(kind === "loop" ? `${id}Out.final_x` : id);
  }
  return local.at(-1);
}

export function setUp(items, delays) {
  const [nodes, edges, trace] = [{ seed: constant(3), o: output("o") }, [], []];
  edges.push(`${draw(items, "seed", [], nodes, edges)} > o`);
  const value = evaluate(items, 3, [], trace);
  let calls = 0;
  const op = {
    inputs: ({ needsB }) => ["a", { name: "b", required: needsB }],
    async run({ a, b }, { config }) {
      const ticks = delays[calls++ % delays.length];
      if (ticks) await afterTicks(ticks);
      return { value: operate(a, b, config.salt) };
    },
  };
  const types = { op, stops: ({ value }) => ({ value: saysStop(value) }) };
  const opIds = (run) =>
    run.log.filter(({ status, nodeId }) => status === "fired" && typeAt(run.graph, nodeId) === "op");
  function expectSame(run) {
    expect(run.result(), run.failure?.message).toEqual(value === undefined ? {} : { o: value });
    expect(
      opIds(run)
        .map(({ outputs }) => outputs.value)
        .sort(),
    ).toEqual(trace.toSorted());
  }
  return {
    given: graph(nodes, edges.join(";")),
    types,
    expectSame,
    calls: () => calls,
    firings: trace.length,
  };
}

const typeAt = (given, id) =>
  id
    .split("__")
    .reduce((node, part) => node.subgraph.nodes.find((inner) => inner.id === part), { subgraph: given }).type;
export const delays = fc.array(fc.constantFrom(0, 0, 1, 3), { minLength: 1 });

// Inputs at the edges of what replies, cells, conditions, templates and graphs may be.
import { exportRun, Flow, importGraph, importRun, tryCondition, validateGraph } from "tabloom";
import { describe, expect, test } from "vitest";
import { Packer } from "../../src/base/packing/packing";
import { extract } from "../../src/nodes/builtin/prompt/extraction";
import { findCell } from "../../src/run/code-block";

import { constant, graph, outcome, output } from "../support/graphs.js";
import { cellEnds, freshStore, play, resultOf } from "../support/runs.js";
import { cells, rewrite } from "./cells.js";
import { conditions } from "./conditions.js";
import { graphs } from "./graphs.js";
import { templates } from "./templates.js";
import { nested, times } from "./verdict.js";

describe("a reply", () => {
  test("has its cell found after long lines that nearly open a block", () => {
    const reply = `${"~".repeat(500_000)}\`\n\`\`\`${"a".repeat(500_000)}\`\n~~~js\ndone(1)\n~~~`;
    expect(findCell(reply).code).toBe("done(1)");
  });

  test.each([
    ["an infinite number", '{"n": 1e999}', {}],
    ["endless nesting", `{"n": 1, "s": ${nested("[", "", "]", 50_000)}}`, {}],
    ["an id too long for a number", '{"n": 1, "s": 12345678901234567890}', { n: 1 }],
    ["digits that end in a letter", `{"n": "${"1".repeat(500_000)}x", "s": 5}`, { s: "5" }],
  ])("with %s gives only the fields that are exact", (_, reply, data) => {
    expect(extract([{ field: "n", shape: "number" }, { field: "s" }], reply)).toEqual(data);
  });

  test("gives its choice among as many as are allowed, and more are refused at the start", async () => {
    const choosing = (count) =>
      graph(
        {
          c: constant(`${"c1\n".repeat(20_000)}C1999 c5`),
          p: ["textParse", { choices: times(count, (i) => `c${i}`) }],
          o: output("o"),
        },
        "c > p.text; p > o",
      );
    expect(await outcome(choosing(2000))).toEqual({ o: "c1999" });
    expect(validateGraph(choosing(2001))[0].message).toContain("may have 2000 choices");
  });
});

describe("a cell", () => {
  test("keeps a Unicode line break in what may be a type", async () => {
    expect(await rewrite("a<b\u2028>(c)")).toBe("a<b\u2028>(c)");
  });

  test.each([
    ["a var and a function of one name", "async function f() { var [g] = [2]; function g() {} return g }", 2],
    [
      "an async function twice",
      "async function f() { async function g() { return 1 } async function g() { return 2 } return g() }",
      2,
    ],
    ["a strict async function", "async function f() { 'use strict'\n return typeof this }", "undefined"],
    ["its own $error", "const $error = 2; function f() { try { throw 1 } catch { return $error } }", 2],
  ])("may have %s", async (_, code, result) => {
    expect(await resultOf(`${code}\ndone(await f())`)).toBe(result);
  });

  test.each([
    ["a long chain", 2 ** 19, "nested too deeply"],

    ["async functions", 2 ** 21, "1000000 characters"],
  ])("past the limit on %s throws the cause", async (shape, size, cause) => {
    expect(await rewrite(cells.shapes[shape](size))).toMatch(new RegExp(`^throw new SyntaxError.*${cause}`));
  });

  test.each(["declarations", "declarations in one statement"])("may have over 10,000 %s", async (shape) => {
    expect(await resultOf([cells.slowShapes[shape](2 ** 17 + 2 ** 15), "done(a10 === undefined)"])).toBe(
      true,
    );
  });

  test("that cannot be parsed in its time is stopped, and is left out of a replay", async () => {
    const endless = ["typed arrows in defaults", "typed conditionals", "generic arrows"].map((shape) =>
      cells.slowShapes[shape](2 ** 17),
    );
    const { run } = await play(["let n: number = 1", endless.join(";"), "done(n as number)"], {
      cellTimeoutMs: 500,
    });
    expect([cellEnds(run)[1].error, run.result()]).toEqual(["cell_timeout", 1]);
  });
});

describe("a condition", () => {
  test.each([
    [{ "*": [] }, '"*" cannot take'],
    [{ missing_some: [1] }, '"missing_some" cannot take'],
    [{ "==": [{ var: "output" }, "a"] }, '"==" cannot take'],
  ])("%j names the operator at fault", (rule, cause) => {
    expect(() => tryCondition(rule, { output: { toString: 1 } })).toThrow(cause);
  });

  test.each([
    ["a list that doubles", "too much work"],
    ["a list that deepens", "too much work"],
    ["a text many times in a list", "too much work"],
    ["a deep path", "64 levels"],
  ])("with %s is refused", (shape, cause) => {
    const { rule, values } = conditions.shapes[shape](2 ** 17);
    expect(() => tryCondition(rule, values)).toThrow(cause);
  });

  test("reads nothing of a prototype", () => {
    expect(tryCondition({ var: { cat: ["construct", "or"] } }, {})).toBe(false);
    expect(tryCondition({ in: ["a", { var: "output" }] }, { output: { indexOf: 1 } })).toBe(false);
  });
});

test.each([
  ["blanks in a tag", 2 ** 16, "1000 blanks in a row"],
  ["plain text", 2 ** 22, "over 2000000 characters"],
  ["nested sections", 2 ** 18, "nested more than 100 deep"],
  ["sections that multiply", 2 ** 16, "fills in to over"],
  ["comments in a section", 2 ** 16, "steps to fill in"],
])("a template with %s fails with the cause", async (shape, size, cause) => {
  const { template, view } = templates.shapes[shape](size);
  const given = graph({ p: ["prompt", { content: template }] });
  expect((await outcome(given, { inputs: view, model: () => "Hi." })).message).toContain(cause);
});

describe("a graph", () => {
  test.each([
    ['{"nodes": [], "x": 1e999}', 'Infinity (at "x")'],
    [`{"nodes": [], "x": ${nested("[", "", "]", 50_000)}}`, "nested over 1000 deep"],
  ])("that could not be saved is refused as it is read (%#)", (text, cause) => {
    expect(() => importGraph(text)).toThrow(cause);
  });

  test.each([
    ["ports of one name", "over 1000000 parts"],
    ["grants to a composite", "over 1000000 parts"],
    ["loops that share a chain", "over 1000000 parts"],
    ["a composite with a long id", "over 4000 characters"],
    ["nodes that are not", "over 10000 problems"],
  ])("past the limit on %s says so first", (shape, cause) => {
    expect(validateGraph(importGraph(graphs.shapes[shape](2 ** 18).text))[0].message).toContain(cause);
  });
});

test("a value as deep as is allowed can be stored and exported", async () => {
  const store = await freshStore();
  const flow = new Flow({ store });
  const given = { nodes: [], deep: JSON.parse(nested("[", "", "]", 1000)) };
  const run = await flow.drive(flow.start(given));
  expect(run.status).toBe("COMPLETED");
  expect(JSON.stringify((await importRun(await exportRun(await store.load(run.id)))).graph)).toBe(
    JSON.stringify(given),
  );
});

test("texts that differ only in a small part are told apart, and each is set aside once", () => {
  const texts = [300, 5000].flatMap((length) =>
    times(200, (i) => `${"x".repeat(50)}${1000 + i}`.padEnd(length, "x")),
  );
  const packer = new Packer();
  const twice = texts.flatMap((text) => [text, text]);
  expect(packer.unpack(packer.pack(twice))).toEqual(twice);
  expect(packer.texts).toHaveLength(texts.length);
});

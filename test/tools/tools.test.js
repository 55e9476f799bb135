import { connectMcp, FILE_TOOLS } from "tabloom";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { play, resultOf, spyTool } from "../support/runs.js";

describe("FILE_TOOLS", () => {
  const options = { tools: FILE_TOOLS, files: { "notes/a.txt": "one\r\nTwo $1\r\nthree\r\n", "b.txt": "" } };

  test.each([
    ["ls()", ["b.txt", "notes/a.txt"]],
    ["ls({ path: './notes/' })", ["notes/a.txt"]],
    ["line_count({ path: '/notes//a.txt' })", 3],
    ["line_count({ path: 'b.txt' })", 0],
    ["read_lines({ path: 'notes/a.txt', start: 2, end: 3 })", "Two $1\nthree"],
    [
      "grep({ pattern: '^t', ignore_case: true, limit: 1 })",
      { matches: [{ path: "notes/a.txt", line: 2, text: "Two $1" }], truncated: true },
    ],
    [
      "edit_file({ path: 'notes/a.txt', old: '$1', new: '$&' }).then(() => read_file({ path: 'notes/a.txt' }))",
      "one\r\nTwo $&\r\nthree\r\n",
    ],
    ["edit_file({ path: 'notes/a.txt', old: 'e', new: '', all: true })", 3],
    [
      "Promise.all([...'abc'].map((content) => append_file({ path: 'c', content }))).then(() => read_file({ path: 'c' }))",
      "abc",
    ],
  ])("%s", async (call, expected) => {
    expect(await resultOf(`done(await ${call})`, options)).toEqual(expected);
  });

  test.each([
    ["edit_file({ path: 'notes/a.txt', old: 'four', new: '' })", "does not occur"],
    ["edit_file({ path: 'notes/a.txt', old: 'e', new: '' })", "occurs 3 times"],
    ["read_file({ path: 'nope' })", 'no file "nope"'],
    ["read_file('b.txt')", "takes one object"],
    ["write_file({ path: '../x', content: '' })", "outside the workspace"],
    ["grep({ pattern: '(' })", "Invalid regular expression"],
  ])("%s rejects", async (call, message) => {
    expect(await resultOf(`done(await ${call}.catch((e) => e.message))`, options)).toContain(message);
  });

  test("the workspace is shared by a run's agents, and rewinds with it", async () => {
    const { run, flow } = await play(
      {
        root: [
          "await write_file({ path: 'log', content: 'a' })",
          "await launch_subagents([{ query: 'q' }]); done(await read_file({ path: 'log' }))",
        ],
        "*": ["await append_file({ path: 'log', content: 'b' }); done()"],
      },
      { tools: FILE_TOOLS },
    );
    expect([run.at(0).files.size, run.at(2).files.get("log"), run.files.get("log")]).toEqual([0, "a", "ab"]);
    expect((await flow.drive(run.at(2))).result()).toBe("ab");
  });

  test("a tool that throws changes no file", async () => {
    const half = spyTool("half", (_, { files }) => files.write("a", "x") ?? files.read("missing"));
    expect((await play(["await half()", "done()"], { tools: [half] })).run.files.size).toBe(0);
  });
});

describe("MCP", () => {
  test("an agent uses the tools of server-everything", async () => {
    const { tools, close } = await connectMcp({ url: inject("urls").mcp });
    onTestFinished(close);
    const code =
      "done([await get_sum({ a: 2, b: 40 }), typeof (await get_structured_content({ location: 'Chicago' })).temperature])";
    expect(await resultOf(code, { tools })).toEqual([expect.stringContaining("42"), "number"]);
  });

  test("a server that is not there is named as the cause", async () => {
    await expect(connectMcp({ url: inject("urls").vacant })).rejects.toThrow("did not answer");
  });
});

test("of concurrent edits of the same text, only one succeeds", async () => {
  const cell = `var wins = [];
    for (let i = 0; i < 60; i++) {
      await write_file({ path: "f", content: "TODO" });
      const all = await Promise.allSettled([1, 2, 3, 4].map((n) => edit_file({ path: "f", old: "TODO", new: "by " + n })));
      wins.push(all.filter((r) => r.status === "fulfilled").length);
    }
    done(wins.filter((n) => n !== 1))`;
  expect(await resultOf(cell, { tools: FILE_TOOLS })).toEqual([]);
});

// grep, read_lines and search, on Files and on strings alike.
import fc from "fast-check";
import { FILE_TOOLS, Flow, readInput } from "tabloom";
import { describe, expect, test } from "vitest";
import { pdf } from "../support/files/pdf.js";
import { folderOf, numberedLines, textFile } from "../support/files/text.js";
import { cellEnds, play, resultOf, scripted, spyTool } from "../support/runs.js";

/** Has a tool do some work on the workspace of a run with these inputs. */
async function withFiles(inputs, work) {
  let outcome;
  const tool = spyTool("work", async (_, { files }) => {
    outcome = work(files);
    await outcome.catch(() => {});
  });
  await resultOf("await work(); done()", { inputs, tools: [tool] });
  return outcome;
}

const errorOf = async (cell, options) => cellEnds((await play([cell, "done()"], options)).run)[0].output;

describe("grep", () => {
  test("finds what a test of each line finds, whatever the pattern and the line ends", async () => {
    const line = fc.string({
      unit: fc.constantFrom("a", "b", "B", " ", "1", "[", "-", "é", "\u2028"),
      maxLength: 5,
    });
    const piece = fc.constantFrom(
      ...String.raw`a b ^ $ . .* \s \s+ \s* \S \W \D \b [^a] \B \x0a [\t-a] (?s:.) (a)\1 (?!$) (?<!^) (?<=\W) [^-a] [^] [[^] \[^ [^a]* [\s\S] (?!b) (?!\s) (?<!a) (?=\s) (?<=\s) a? | \n é`.split(
        " ",
      ),
    );
    const cases = fc.sample(
      fc.record({
        lines: fc.array(line, { minLength: 1, maxLength: 8 }),
        end: fc.constantFrom("\n", "\r\n"),
        pattern: fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join("")),
        context: fc.nat(2),
      }),
      { seed: 17, numRuns: 1000 },
    );
    const texts = Object.fromEntries(cases.map(({ lines, end }, index) => [index, lines.join(end) + end]));
    const inputs = { ...texts, stored: await folderOf("stored", texts) };
    await withFiles(inputs, async (files) => {
      for (const [index, { lines, pattern, context }] of cases.entries()) {
        const path = index % 2 ? `stored/${index}` : `${index}`;
        const around = (at) =>
          context && {
            before: lines.slice(Math.max(0, at - context), at),
            after: lines.slice(at + 1, at + 1 + context),
          };
        const matches = lines.flatMap((text, at) =>
          new RegExp(pattern).test(text) ? { path, line: at + 1, text, ...around(at) } : [],
        );
        expect(await files.grep(pattern, { path, context }), pattern).toEqual({ matches, truncated: false });
        expect((await files.grep(pattern, { path, count: true })).count, pattern).toBe(matches.length);
      }
    });
  });

  test.each([
    ["a File", (text) => textFile("app.log", text)],
    ["a string", (text) => text],
  ])("and read_lines are right across the blocks of %s", async (_, give) => {
    const count = 500_000;
    await withFiles({ log: give(numberedLines(count, "\r\n")) }, async (files) => {
      expect(await files.grep("7$", { count: true })).toEqual({
        count: count / 10,
        counts: { log: count / 10 },
      });
      const { matches } = await files.grep("000$", { context: 700, limit: 500 });
      const expected = (from, to) =>
        Array.from({ length: to - from + 1 }, (_, index) => `line ${from + index}`).join();
      for (const [index, { line, before, text, after }] of matches.entries()) {
        expect(line).toBe(1000 * (index + 1));
        expect([...before, text, ...after].join() === expected(line - 700, Math.min(line + 700, count))).toBe(
          true,
        );
      }
      expect(matches).toHaveLength(500);
      expect(
        (await files.readLines("log", { start: 2, end: count + 9 })).replaceAll("\n", ",") ===
          expected(2, count),
      ).toBe(true);
      expect(await files.readLines("log", { start: count + 1 })).toBe("");
    });
  });

  test.each([
    ["/error/i", 2],
    ["'(?i)error'", 2],
    ["'/ERROR/'", 1],
    [String.raw`/^\p{Lu}/u`, 1],
  ])("takes the pattern %s as a model means it", async (pattern, count) => {
    const inputs = { log: "Échec: error\nat /ERROR/" };
    for (const tools of [[], FILE_TOOLS])
      expect(
        await resultOf(`done((await grep({ pattern: ${pattern}, count: true })).count)`, { inputs, tools }),
      ).toBe(count);
  });

  test.each([
    ["grep({ pattern: '[[:digit:]]' })", "no classes such as"],
    ["grep('x')", "grep({ pattern, path?"],
    ["search({ query: 'x' })", "takes its words first"],
    ["read_lines({ path: 'repo' })", "is a folder"],
    ["write_file({ path: 'src/a.js', content: '' })", 'there is "repo/src/a.js"'],
  ])("and its kin tell a model how to mend %s", async (call, advice) => {
    const inputs = { repo: await folderOf("repo", { "src/a.js": "1" }) };
    expect(await errorOf(`await ${call}`, { inputs, tools: FILE_TOOLS })).toContain(advice);
  });

  test("takes a glob, and says so if no file fits it", async () => {
    const inputs = {
      repo: await folderOf("repo", {
        "src/a.ts": "x",
        "src/ui/b.tsx": "x",
        "c.js": "x",
        ".github/d.ts": "x",
      }),
    };
    const cell = (glob) =>
      `done(Object.keys((await grep({ pattern: "x", glob: "${glob}", count: true })).counts))`;
    expect(await resultOf(cell("*.{ts,tsx}"), { inputs })).toEqual([
      "repo/.github/d.ts",
      "repo/src/a.ts",
      "repo/src/ui/b.tsx",
    ]);
    expect(await resultOf(cell("src/*.ts"), { inputs })).toEqual(["repo/src/a.ts"]);
    expect(await errorOf(cell("*.py"), { inputs })).toContain('No file fits the glob "*.py"');
  });

  test("gives the page in a PDF, and names what it could not look in", async () => {
    const inputs = {
      "q3.pdf": new File([pdf(["Summary", { scan: 42 }, "Revenue fell"])], "q3.pdf"),
      rows: [{ note: "Revenue" }],
    };
    expect(await resultOf("done(await grep({ pattern: 'Revenue' }))", { inputs })).toEqual({
      matches: [{ path: "q3.pdf", line: expect.any(Number), page: 3, text: "Revenue fell" }],
      truncated: false,
      unsearched: ["q3.pdf: page 2 has no text, only a scan.", "rows: It is JSON in INPUTS, and no file."],
    });
  });

  test("gives only the part of a giant line that is around its match", async () => {
    const inputs = [textFile("min.js", `${"a".repeat(3e6)}needle${"b".repeat(3e6)}`)];
    const cell =
      "const [{ text }] = (await grep({ pattern: 'needle' })).matches; done([text.length, text.includes('needle'), text[0]])";
    expect(await resultOf(cell, { inputs })).toEqual([2 ** 20 + 2, true, "…"]);
  });

  test("is not made again in a replay", async () => {
    const model = scripted(["const { count } = await grep({ pattern: 'line', count: true })", "done(count)"]);
    const flow = new Flow({ model });
    const run = await flow.drive(flow.start("Count.", { inputs: [textFile("a.log", numberedLines(3))] }));
    const branch = await flow.drive(run.at(2));
    expect([branch.result(), branch.events.filter(({ type }) => type === "call_ended").length]).toEqual([
      3, 1,
    ]);
  });

  test("gives a key as it stands in the user's own file", async () => {
    const apiKey = "sk-test-0123456789abcdefghij";
    const models = {
      other: { provider: "openai-compatible", model: "m", baseUrl: "http://localhost:1", apiKey },
    };
    const inputs = [textFile(".env", `KEY=${apiKey}`)];
    expect(await resultOf("done((await grep({ pattern: 'KEY' })).matches[0].text)", { inputs, models })).toBe(
      `KEY=${apiKey}`,
    );
  });
});

describe("search", () => {
  const filler = (topic) =>
    `The ${topic} of the parties is described in the schedule of the agreement.\n`.repeat(40);

  test("ranks by rare words in any form, and gives each passage's place", async () => {
    const inputs = [
      textFile(
        "lease.txt",
        `${filler("duty")}Either party may give notice of termination at the Café.\n${filler("rent")}`,
      ),
      new File([pdf(["The agreement", "Policies that were terminated early"])], "policy.pdf"),
      textFile("jp.txt", "本契約の解除について定める。\n"),
    ];
    await withFiles(inputs, async (files) => {
      const [best] = await files.search("terminate the agreement in a cafe", { limit: 1 });
      expect(best.path).toBe("lease.txt");
      expect(await files.readLines(best.path, best)).toBe(best.text);
      expect(best.text).toContain("notice of termination");
      expect(await files.search("policy")).toMatchObject([{ path: "policy.pdf", page: 2 }]);
      expect(await files.search("契約の解除")).toMatchObject([{ path: "jp.txt", start: 1, end: 1 }]);
      expect(await files.search("terminate", { path: "jp.txt" })).toEqual([]);
    });
  });

  test("does not say that there is nothing where a scan may have it", async () => {
    const inputs = [new File([pdf([{ scan: 42 }])], "scan.pdf")];
    expect(await errorOf("await search('invoice')", { inputs })).toMatch(
      /not all could be searched:\nscan.pdf: page 1/,
    );
  });

  test("looks in a page's readable text, where grep looks in its source", async () => {
    const inputs = [textFile("a.html", "<p class=hit>A <b>hit</b></p>")];
    const cell =
      "done([(await search('hit')).map((one) => one.path), (await grep({ pattern: 'hit', count: true })).counts])";
    expect(await resultOf(cell, { inputs })).toEqual([["a.html.md"], { "a.html": 1 }]);
  });
});

describe("a file's view", () => {
  test("gives any lines, cut to a length", async () => {
    const [file] = (await readInput(textFile("a.txt", "first\n\nthird line\n"))).files;
    expect(await file.readLines({ maxLineLength: 5 })).toEqual(["first", "", "third"]);
    expect(await file.readLines({ start: 2, end: 2 })).toEqual([""]);
    expect(await file.readLines({ start: 4 })).toEqual([]);
  });

  test("refuses to give over 64 MB as one text", async () => {
    const part = new Blob([numberedLines(500_000)]);
    const inputs = [new File(Array(12).fill(part), "big.log")];
    expect(await errorOf("await read_file({ path: 'big.log' })", { inputs, tools: FILE_TOOLS })).toMatch(
      /at most 64 MB.*Use grep/,
    );
  });
});

// Texts: their lines, their encodings, and files that are not what their names say.
import fc from "fast-check";
import { exportRun, readInput, UnreadableFile } from "tabloom";
import { describe, expect, test } from "vitest";
import { indexLines } from "../../src/files/read/line-index";
import { gzip, zip } from "../support/files/archive.js";
import { docx } from "../support/files/document.js";
import { png } from "../support/files/image.js";
import { pdf } from "../support/files/pdf.js";
import { errorOf, read, refusalOf, textsOf } from "../support/files/reading.js";
import { numberedLines } from "../support/files/text.js";
import { compoundFile, xlsFile } from "../support/files/workbook.js";
import { play } from "../support/runs.js";

const BLOCK = 2 ** 20;
const latin1 = (text) => Uint8Array.from(text, (letter) => letter.charCodeAt(0));
const utf16 = (text) => Uint16Array.from(text.split(""), (unit) => unit.charCodeAt(0));
const fileOf = async (...file) => (await read(...file)).files[0];
const textOf = async (...file) => (await fileOf(...file)).text();

describe("lines", () => {
  test.each([
    ["", 0],
    ["\ufeff", 0],
    ["a", 1],
    ["a\n", 1],
    ["\n\n", 2],
    ["a\r\nb\rc\n\rd", 5],
  ])("%j has %i", async (text, lines) => {
    expect((await fileOf("a.txt", text)).lines).toBe(lines);
  });

  test("any bytes get the verdict of the browser's decoder, and the lines of a split", async () => {
    const pieces = fc.constantFrom(
      "a",
      "abcde",
      "\n",
      "\r",
      "\t",
      "\xc3\xa9",
      "\xe2\x82\xac",
      "\xf0\x9f\x98\x80",
    );
    const odd = fc.constantFrom("\xc3", "\xa9", "\xe2\x82", "\xed\xa0\x80", "\xc0\x80", "\xff", "\xef\xbf");
    const texts = fc.array(fc.oneof({ arbitrary: pieces, weight: 12 }, { arbitrary: odd, weight: 1 }), {
      maxLength: 30,
    });
    const law = fc.asyncProperty(texts, async (parts) => {
      const bytes = latin1(parts.join(""));
      const lines = new TextDecoder().decode(bytes).split(/\r\n?|\n/);
      const index = await indexLines(bytes, true, () => {});
      expect(index.lines).toBe(lines.length - (lines.at(-1) === "" ? 1 : 0));
      expect(index.odd?.line ?? 0).toBe(lines.findIndex((line) => line.includes("\ufffd")) + 1);
    });
    await fc.assert(law, { seed: 8, numRuns: 1000 });
  });

  test.each(["\n", "\r\n", "\r"])(
    "a text with %j is kept once, as it is, and any line is found",
    async (end) => {
      const given = new File([numberedLines(250_000, end)], "app.log");
      const input = await readInput(given);
      expect([input.contents.blobs, (await input.blobAt(0).text()) === (await given.text())]).toEqual([
        1,
        true,
      ]);
      const { lines, marks } = input.contents.files[0].text;
      expect([lines, marks.length]).toEqual([250_000, 2]);
      for (const [, line] of marks)
        expect(await input.files[0].readLines({ start: line - 1, end: line })).toEqual([
          `line ${line - 1}`,
          `line ${line}`,
        ]);
    },
  );

  test("a text of over 128 MB is not copied", async () => {
    const given = new File(Array(129).fill(new Blob([`${"a".repeat(BLOCK - 1)}\n`])), "app.log");
    const input = await readInput(given);
    expect([input.files[0].lines, input.blobAt(0) === given]).toEqual([129, true]);
  });

  test("a block ends neither inside a CRLF nor inside a character", async () => {
    for (const shift of [0, 1, 2, 3]) {
      for (const tail of ["\r\nlast", "😀😀\nlast"]) {
        const file = await fileOf("a.txt", "x".repeat(BLOCK - shift) + tail);
        expect([file.lines, await file.readLines({ start: 2 })]).toEqual([2, ["last"]]);
      }
    }
  });

  test("CSV, TSV and JSON Lines are tables, by the file's name, the input's, or else the type", async () => {
    const kindOf = async (...file) => (await fileOf(...file)).kind;
    for (const name of ["a.csv", "A.TSV", "a.jsonl", "a.ndjson"])
      expect(await kindOf(name, "1")).toBe("table");
    expect(await kindOf("a.csv", "1", "application/vnd.ms-excel")).toBe("table");
    expect(await kindOf("export", "1", "", { name: "a.csv" })).toBe("table");
    expect(await kindOf("a.log", "1", "", { name: "a.csv" })).toBe("text");
    expect(await kindOf("export", "1", "text/csv; charset=utf-8")).toBe("table");
  });
});

describe("encodings", () => {
  test("a BOM names one, and goes before the type's charset", async () => {
    const little = utf16("\ufeffé 😀\r\nb");
    const big = little.map((unit) => (unit >> 8) | (unit << 8));
    for (const bytes of [little, big, "\ufeffé 😀\nb"])
      expect(await textOf("a.txt", bytes, "text/plain;charset=shift_jis")).toBe("é 😀\nb");
  });

  test("bytes that are not UTF-8 are refused with their line, and read once the encoding is named", async () => {
    const bytes = new Blob([numberedLines(120_000), latin1("caf\xe9 \x80 5\r\nend")]);
    const error = await errorOf(read("menu.csv", bytes));
    expect(error).toBeInstanceOf(UnreadableFile);
    expect(error.message).toMatch(
      /^"menu.csv" cannot be read. Its line 120,001 is not UTF-8.*charset=windows-1252/,
    );
    expect(error).toMatchObject({
      fault: "encoding",
      oddLine: { number: 120_001, bytes: latin1("caf\xe9 \x80 5") },
    });

    const file = await fileOf("menu.csv", bytes, 'text/csv; charset="Windows-1252"');
    expect(await file.readLines({ start: 120_001 })).toEqual(["café € 5", "end"]);
    expect(file.original.size).toBe(bytes.size);
  });

  test("an encoding that does not fit, or that browsers lack, is refused", async () => {
    const error = await errorOf(read("a.txt", latin1("ok\ncaf\xe9\n"), "text/plain;charset=shift_jis"));
    expect(error).toMatchObject({ fault: "encoding", oddLine: { number: 2 } });
    expect(error.message).toContain("not valid shift_jis");
    expect(await refusalOf(read("a.txt", "a", "text/plain;charset=ebcdic"))).toMatch(/^encoding: .*"ebcdic"/);
    expect(await refusalOf(read("a.txt", Uint32Array.of(0xfeff, 97)))).toMatch(/^encoding: .*"utf-32le"/);
  });

  test("errors=replace accepts a few bad bytes, and says so", async () => {
    const file = await fileOf(
      "a.log",
      latin1("\xc3\xa9\nb\xff\n"),
      "text/plain;charset=utf-8;errors=replace",
    );
    expect(await file.text()).toBe("é\nb\ufffd\n");
    expect(file.note).toContain("line 2");
  });

  test("UTF-16 with no BOM is refused with the type that reads it", async () => {
    const bytes = utf16("name\tage\n");
    const [, type] = /^unknown: .*"(text\/plain;.*)"/.exec(await refusalOf(read("a.txt", bytes)));
    expect(await textOf("a.txt", bytes, type)).toBe("name\tage\n");
  });

  test("a NUL deep in a log is text", async () => {
    const text = `${numberedLines(2000)}\0\0crash\n`;
    expect(await textOf("a.log", text)).toBe(text);
  });
});

describe("a file that is not what its name says", () => {
  test("is read by what it is", async () => {
    for (const name of ["download", "a.txt", "a.docx"])
      expect((await fileOf(name, pdf([["Hello"]]))).kind).toBe("pdf");
    expect(await textOf("a.doc", docx(["Hello"]))).toBe("Hello\n");
    expect((await fileOf("a.csv", png())).kind).toBe("image");
    expect(await textsOf(read("export", zip({ "a.txt": "A" })))).toEqual({ "export/a.txt": "A" });
    expect(await textOf("a.log", gzip("A"))).toBe("A");
    expect(await textOf("a.log.gz", "unpacked on the way")).toBe("unpacked on the way");
  });

  test("CSV and HTML named .xls are read as those", async () => {
    const csv = await fileOf("a.xls", utf16("\ufeffa\tb\n1\t2\n"));
    expect([csv.kind, await csv.text()]).toEqual(["table", "a\tb\n1\t2\n"]);
    expect(csv.note).toContain("not a workbook");
    const page = await textsOf(read("a.xls", "<table><tr><td>a<td>b<tr><td>1<td>2</table>"));
    expect(page["a.xls.md"]).toContain("| 1 | 2 |");
  });

  test.each([
    ["a.pdf", "<!DOCTYPE html><p>Please sign in", /^damaged: .*is a web page/],
    ["a.xlsx", "", /^damaged: .*is empty/],
    ["a.zip", "Not Found", /^damaged: .*is text/],
    ["a.png", "version https://git-lfs.github.com/spec/v1\n", /^damaged: .*git lfs pull/],
    ["a.doc", compoundFile("", { WordDocument: [0] }), /^unknown: .*Save it as .docx/],
    ["a.ppt", compoundFile("", { "PowerPoint Document": [0] }), /^unknown: .*Save it as .pptx/],
    ["a.jpg", latin1("\0\0\0\x18ftypheic\0\0\0\0mif1heic"), /^unknown: .*JPEG or PNG/],
    ["a.7z", latin1("7z\xbc\xaf\x27\x1c\0\x04"), /^unknown: .*Unpack it/],
    ["a.whl", zip({ "a.py": "1" }), /^unknown: .*ending .zip/],
    ["a.bin", Uint8Array.of(9, 9, 0, 9), /^unknown: .*binary data/],
  ])("%s is refused for its true cause", async (name, content, refusal) => {
    expect(await refusalOf(read(name, content))).toMatch(refusal);
  });

  test("a workbook with no ending is read, in the old format too", async () => {
    expect(await textsOf(read("export", xlsFile([["a", 1]])))).toEqual({ "export/Old": "a,1\n" });
  });

  test("a saved run is pointed to Import", async () => {
    const { run } = await play(["done(1)"]);
    expect(await refusalOf(read("run.zip", await exportRun(run)))).toMatch(/^unknown: .*Import/);
  });
});

describe("a user's reader", () => {
  const readerOf = (read, extensions = ["note"]) => ({
    readers: [{ extensions, types: ["text/x-note"], read }],
  });

  test("goes before Tabloom's, and gets what is inside a .gz", async () => {
    const options = readerOf(async (file) => `${file.name}: ${await file.text()}`, ["pdf", "csv"]);
    expect(await textOf("a.pdf", "A", "", options)).toBe("a.pdf: A");
    expect(await textOf("a.csv.gz", gzip("A"), "", options)).toBe("a.csv: A");
    expect((await fileOf("a", "A", "text/x-note", options)).kind).toBe("document");
  });

  test("may give parts, and fails with the file's name", async () => {
    const parts = [
      { path: "/b", kind: "sheet", text: new Blob(["B"]) },
      { path: "/a", kind: "sheet", text: "A" },
    ];
    const input = read(
      "a.note",
      "",
      "",
      readerOf(async () => ({ kind: "workbook", parts })),
    );
    expect(Object.entries(await textsOf(input))).toEqual([
      ["a.note/b", "B"],
      ["a.note/a", "A"],
    ]);
    const failing = readerOf(() => Promise.reject(new Error("No header.")));
    expect(await refusalOf(read("a.note", "", "", failing))).toBe(
      'damaged: "a.note" cannot be read. No header.',
    );
  });

  test.each([undefined, { text: "A" }, { kind: "text", text: 1 }, { kind: "pdf", scans: ["1"] }])(
    "that gives %j is told so, and nothing is stored",
    async (reading) => {
      expect(
        await refusalOf(
          read(
            "a.note",
            "",
            "",
            readerOf(async () => reading),
          ),
        ),
      ).toContain("must give a string or a Reading");
    },
  );

  test("is stopped, even if it does not heed the signal", async () => {
    const stop = new AbortController();
    const options = readerOf(() => new Promise(() => stop.abort("enough")));
    expect(await errorOf(read("a.note", "", "", { ...options, signal: stop.signal }))).toBe("enough");
  });
});

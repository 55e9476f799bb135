import { readInput } from "tabloom";
import { describe, expect, test } from "vitest";
import { dollarAt, hebrewAt, japaneseAt, pdf, textAt } from "../support/files/pdf.js";
import { lookAt } from "../support/files/pixels.js";

const read = async (bytes) => (await readInput(new File([bytes], "a.pdf"))).files[0];
async function linesOf(page) {
  const text = await (await read(pdf([page]))).text();
  return text.split("\n").slice(1).filter(Boolean);
}

describe("a PDF's text", () => {
  test("has each page after its number, and says where each begins", async () => {
    const file = await read(pdf(["snake_case (2*3)\nA \x01ne line", "", "The end"]));
    expect(await file.text()).toBe(
      "[page 1]\nsnake_case (2*3)\nA fine line\n\n[page 2]\n\n[page 3]\nThe end\n",
    );
    expect([file.kind, file.pageStarts, file.scans]).toEqual(["pdf", [1, 5, 7], undefined]);
  });

  test("reads one column after the other", async () => {
    const lines = ["left", "right"].map((side) =>
      [1, 2, 3].map((n) => `This is line ${n} of the ${side} column`),
    );
    const content = lines.flatMap((column, x) =>
      column.map((line, y) => textAt(72 + 250 * x, 72 + 15 * y, line)),
    );
    expect(await linesOf({ content: content.join("") })).toEqual(lines.flat());
  });

  test("joins cells into rows, and keeps each under its heading past an empty one", async () => {
    const columns = [
      ["Item", "Rent", "Salary"],
      ["Debit", "900.00", ""],
      ["Credit", "", "2,500.00"],
    ];
    const content = columns.flatMap((cells, x) =>
      cells.map((cell, y) => textAt(72 + 150 * x, 72 + 15 * y, cell)),
    );
    const [head, rent, salary] = await linesOf({ content: content.join("") });
    expect([head, rent, salary].map((row) => row.split(/ +/))).toEqual([
      ["Item", "Debit", "Credit"],
      ["Rent", "900.00"],
      ["Salary", "2,500.00"],
    ]);
    expect([rent.indexOf("900"), salary.indexOf("2,500")]).toEqual([
      head.indexOf("Debit"),
      head.indexOf("Credit"),
    ]);
  });

  test("keeps a power apart from its base, and has text that was printed twice once", async () => {
    const content =
      textAt(72, 72, "10") + textAt(85.4, 67, "6", 8) + textAt(72, 90, "Bold") + textAt(72.3, 90, "Bold");
    expect(await linesOf({ content })).toEqual(["10^6", "Bold"]);
  });

  test("has Japanese by its character map, and Hebrew from right to left", async () => {
    const content =
      japaneseAt(72, 72, "売上高") +
      hebrewAt(72, 90, "םלוע") +
      textAt(100, 90, "2024") +
      hebrewAt(131, 90, "םולש");
    expect(await linesOf({ content })).toEqual(["売上高", "שלום 2024 עולם"]);
  });

  test("has the letters of an Arabic ligature in order", async () => {
    expect(await linesOf({ content: dollarAt(72, 72) })).toEqual(["دولار"]);
  });

  test("has a filled field beside its label", async () => {
    const content = textAt(72, 72, "Name:") + textAt(72, 90, "Town:");
    const fields = [
      [110, 72, "name", "Ada"],
      [110, 90, "town", ""],
    ];
    expect(await linesOf({ content, fields })).toEqual(["Name: [name: Ada]", "Town:"]);
  });
});

test("a page with a picture and no more than a stamp is a scan, and a blank one is not", async () => {
  const recognised = [1, 2, 3, 4, 5].map((line) => textAt(72, 20 * line, "recognised ".repeat(6))).join("");
  const file = await read(
    pdf([
      { scan: 7 },
      { scan: "fax", content: textAt(300, 780, "Page 2") },
      { content: "1 g 0 0 612 792 re f" },
      { content: "72 72 m 500 700 l S" },
      { scan: 7, content: recognised },
      "A title",
    ]),
  );
  expect(file.scans).toEqual([1, 2, 4]);
  expect(await file.text()).toMatch(
    /^\[page 1\]\n\[This page is a scan.*\n\n\[page 2\]\n\[This page is a scan.*\nPage 2\n\n\[page 3\]\n\n/,
  );
});

test.each([
  ["locked", pdf(["Secret"], { locked: true }), /a\.pdf.*password.*without one/],
  ["damaged", pdf(["One", "Two"]).slice(0, -400), /a\.pdf.*cut short/],
  ["damaged", "%PDF-1.7\nNothing\n%%EOF\n", /a\.pdf.*damaged/],
])("a PDF that is %s is refused with the way out", async (fault, bytes, message) => {
  await expect(read(bytes)).rejects.toMatchObject({ fault, message: expect.stringMatching(message) });
});

describe("a page as a picture", () => {
  test("is as large as providers take it, for pages of several PDFs at once", async () => {
    const half = (x) => ({ content: `${x} 0 306 792 re f` });
    const first = await read(pdf([half(0), half(306)]));
    await first.picture(1);
    const second = await read(pdf([half(306), { scan: "fax" }]));
    const pictures = await Promise.all([1, 2].flatMap((page) => [first.picture(page), second.picture(page)]));
    const seen = await Promise.all(pictures.map(lookAt));
    expect([pictures[0].type, seen[0].width, seen[0].height]).toEqual(["image/png", 1545, 2000]);
    expect(seen.map(({ isDark }) => [isDark(0.25, 0.5), isDark(0.75, 0.5)])).toEqual([
      [true, false],
      [false, true],
      [false, true],
      [true, false],
    ]);
  });

  test("has text in a font that the PDF leaves out", async () => {
    const { isDark } = await lookAt(
      await (await read(pdf([{ content: textAt(0, 792, "I", 1000) }]))).picture(),
    );
    expect([isDark(0.23, 0.5), isDark(0.6, 0.5)]).toEqual([true, false]);
  });
});

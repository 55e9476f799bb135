// py-pdf's and MarkItDown's test files. What is expected of them was checked against pdftotext and pandoc.
import { readInput } from "tabloom";
import { expect, inject, test } from "vitest";

const files = new Map(inject("documents").filter(([name]) => !/^LICENSE$|\.csv$/.test(name)));

const read = async (name) =>
  (await readInput(new File([Uint8Array.fromBase64(files.get(name))], name))).files.at(-1);

/** Each file's pages, and passages in the order in which it has them. */
const TEXTS = [
  ["habibi.pdf", 1, ["حَبيبي", "habibi"]],
  [
    "libreoffice-form.pdf",
    1,
    ["Example for a Form", "[First Name: Alice]", "Last Name", "[gdpr: not checked] Agree", ": Bob]"],
  ],
  [
    "multicolumn.pdf",
    3,
    [
      "Abstract",
      "two columns filled with Lorem Ipsum text.",
      "Ut purus elit, vestibulum ut, placerat ac, adipiscing vitae",
      "[page 3]",
      "Czech Republic 10.7 78,866 Prague Czech",
    ],
  ],
  ["pdflatex-outline.pdf", 4, ["Contents", "9 Baz 4", "[page 2] 1 Foo", "[page 4]"]],
  [
    "SPARSE-2024-INV-1234_borderless_table.pdf",
    2,
    [
      "Report ID: SPARSE-2024-INV-1234",
      "SKU-9201 780 778 OK",
      "[page 2]",
      "SKU-2234 Electronics $125.00 $35,000.00",
    ],
  ],
  ["equations.docx", undefined, ["For $m", "\\frac{m\\lambda}{a}", "From Eq. 36.1.3,", "1.41"]],
  [
    "test.docx",
    undefined,
    [
      "# AutoGen: Enabling",
      "# Abstract",
      "## d666f1f7",
      "| 13 | 14 | 49e168b7-d2ae-407f-a055-2167576f39a1 | 15 | 16 | 17 |",
      "[picture",
    ],
  ],
  [
    "test.epub",
    undefined,
    ["# Chapter 1: Test Content", "- A bullet point", "# Chapter 2", "> This is a blockquote for testing."],
  ],
  [
    "test_blog.html",
    undefined,
    ["# Does Model and Inference Parameter Matter", "Large language models (LLMs) are powerful tools"],
  ],
];

test("every file is covered", () => {
  const covered = [
    ...TEXTS.map(([name]) => name),
    "imagemagick-images.pdf",
    "libreoffice-writer-password.pdf",
  ];
  expect([...files.keys()].sort()).toEqual(covered.sort());
});

test.each(TEXTS)("%s has its text in order", async (name, pages, passages) => {
  const file = await read(name);
  let rest = (await file.text()).replace(/\s+/g, " ");
  expect([file.pageStarts?.length, file.scans, rest.includes("base64")]).toEqual([pages, undefined, false]);
  for (const passage of passages) {
    expect(rest).toContain(passage);
    rest = rest.slice(rest.indexOf(passage));
  }
});

test("a row of the sparse table has each figure under its heading", async () => {
  const lines = await (await read("SPARSE-2024-INV-1234_borderless_table.pdf")).readLines();
  const columnOf = (word) => lines.find((line) => line.includes(word)).indexOf(word);
  expect(["B-07", "289", "-23"].map(columnOf)).toEqual(["Location", "Actual", "Variance"].map(columnOf));
});

test("the PDF of pictures is all scans", async () => {
  expect((await read("imagemagick-images.pdf")).scans).toEqual([1, 2, 3, 4, 5, 6]);
});

test("the PDF with a password is locked", async () => {
  await expect(read("libreoffice-writer-password.pdf")).rejects.toMatchObject({ fault: "locked" });
});

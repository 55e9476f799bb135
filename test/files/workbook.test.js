// XLSX, XLS and ODS files as a CSV file for each sheet.
import { readInput } from "tabloom";
import { describe, expect, test } from "vitest";
import { compoundFile, odsFile, xlsFile, xlsxFile, xlsxParts, zipFile } from "../support/files/workbook.js";

async function sheetsOf(file, options) {
  const [, ...sheets] = (await readInput(file, options)).files;
  return Promise.all(
    sheets.map(async (sheet) => ({
      path: sheet.path,
      rows: sheet.rows,
      note: sheet.note,
      text: await sheet.text(),
    })),
  );
}

const textOf = async (file) => (await sheetsOf(file))[0].text;
const refusalOf = (file) =>
  readInput(file).then(expect.unreachable, ({ fault, message }) => `${fault}: ${message}`);

/** Puts each cell in a row of its own, and expects it to be read as the line beside it. */
async function expectCells(cases, options) {
  const rows = cases.map(([cell]) => `<row>${cell}</row>`).join("");
  expect(await textOf(xlsxFile({ S: rows }, options))).toBe(cases.map(([, line]) => `${line}\n`).join(""));
}

const number = (value, style = 0) => `<c s="${style}"><v>${value}</v></c>`;
const shared = (index) => `<c t="s"><v>${index}</v></c>`;

describe("an XLSX cell", () => {
  test("has all the digits of its number, however it is shown", () =>
    expectCells(
      [
        [number("0.30000000000000004"), "0.3"],
        [number("1234.56789012345", 1), "1234.56789012345"],
        [number("0.125", 2), "0.125"],
        [number("1.23456789012345E+18"), "1234567890123450000"],
        [number("9007199254740993"), "9007199254740993"],
        [number(501, 3), "00501"],
        [number(1.5, 3), "1.5"],
        [number(12345678, 4), "012345678"],
        [number(7, 5), "7"],
      ],
      { formats: [0, "#,##0.00", "0%", "00000", "000\\-00\\-0000", "0 &quot;days&quot;"] },
    ));

  test("has its date or time in ISO form", () =>
    expectCells(
      [
        [number(46085, 1), "2026-03-04"],
        [number(46085.75, 1), "2026-03-04T18:00:00"],
        [number(46085, 2), "2026-03-04T00:00:00"],
        [number(46085.9999999999, 2), "2026-03-05T00:00:00"],
        [number(59, 1), "1900-02-28"],
        [number(60, 1), "1900-02-29"],
        [number(61, 1), "1900-03-01"],
        [number(0.354166666666667, 3), "08:30:00"],
        [number(1.5 + 0.25 / 86400, 4), "36:00:00.25"],
        [number(-0.5, 4), "-12:00:00"],
        [number(46085, 5), "2026-03-04"],
        [number(1e10, 1), "10000000000"],
        ['<c t="d" s="1"><v>2026-03-04T00:00:00</v></c>', "2026-03-04"],
        ['<c t="d" s="1"><v>1850-03-04</v></c>', "1850-03-04"],
      ],
      { formats: [0, 14, 22, "h:mm AM/PM", "[h]:mm", 57] },
    ));

  test("counts its days from 1904 where the workbook does", () =>
    expectCells(
      [
        [number(0, 0), "1904-01-01"],
        [number(44623, 0), "2026-03-04"],
        [number(1.5, 1), "36:00:00"],
      ],
      { formats: [14, 46], before: '<workbookPr date1904="1"/>' },
    ));

  test("has its text whole", () =>
    expectCells(
      [
        [shared(1), '"é, ""so""\n on"'],
        [shared(2), "plain bold"],
        [shared(3), "東京"],
        [shared(4), "😀 <&>"],
        ['<c t="inlineStr"><is><r><t>in</t></r><r><t>line &#x1F600;</t></r></is></c>', "inline 😀"],
        ['<c t="str"><f>A1</f><v>é &amp;lt;</v></c>', "é &lt;"],
        ['<c t="b"><v>0</v></c>', "FALSE"],
        ['<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!"],
        ['<c t="e"><v>#SPILL!</v></c>', "#SPILL!"],
        ["<c><f>1+2</f><v>3</v></c>", "3"],
      ],
      {
        strings: [
          "",
          '<t>é, "so"\n on</t>',
          "<t>plain </t><r><rPr><b/></rPr><t>bold</t></r>",
          '<t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh>',
          "<r><t>&#128512; </t></r><r><t><![CDATA[<&>]]></t></r>",
        ],
      },
    ));
});

describe("an XLSX sheet", () => {
  test("has row n on line n, and ignores formatting that reaches its edges", async () => {
    const rows =
      '<row r="2"><c r="B2"><v>1</v></c><c r="XFD2" s="0"/></row><row r="3"/><row><c r="C4"><v>2</v></c></row>' +
      '<row r="1048576"><c r="XFD1048576" s="0"/></row>';
    expect(await sheetsOf(xlsxFile({ S: rows }))).toEqual([
      { path: "book.xlsx/S", rows: 4, text: ",,\n,1,\n,,\n,,2\n" },
    ]);
  });

  test("is not filled with commas up to a value in its far corner", async () => {
    const file = xlsxFile({
      S: `<row>${number(1)}</row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>`,
    });
    expect((await textOf(file)).length).toBe(1_048_576 + 16_383 + 2);
  });

  test("is noted if it is hidden, a chart, merged or not calculated", async () => {
    const file = xlsxFile(
      {
        "P&amp;L": { rows: `<row>${number(1)}</row>`, state: "veryHidden" },
        Chart: { kind: "chartsheet" },
        Empty: "",
        Merged: {
          rows: `<row>${number(1)}</row>`,
          after: '<mergeCells><mergeCell ref="A1:B2"/></mergeCells>',
        },
        Sums: `<row><c><f>1+1</f></c><c><f>2+2</f><v/></c><c t="str"><f>""</f><v></v></c>${number(5)}</row>`,
        Zeros: '<row><c><f>1+1</f><v>0</v></c><c t="b"><f>1=2</f><v>0</v></c></row>',
      },
      { after: '<calcPr fullCalcOnLoad="1"/>' },
    );
    expect((await sheetsOf(file)).map(({ path, text, note }) => [path, text, note])).toEqual([
      ["book.xlsx/P&L", "1\n", "It is hidden in the workbook."],
      ["book.xlsx/Chart", "", "It is a chart sheet, which is not read."],
      ["book.xlsx/Empty", "", undefined],
      ["book.xlsx/Merged", "1\n", expect.stringContaining("merged cells")],
      ["book.xlsx/Sums", ",,,5\n", expect.stringContaining("no saved value, which are left empty: 2.")],
      ["book.xlsx/Zeros", "0,FALSE\n", expect.stringContaining("0 may not be its value")],
    ]);
  });

  test("that is read in pieces keeps its rows, its texts and its width", async () => {
    const texts = Array.from({ length: 20_000 }, (_, n) => `é${n}`.padEnd(100, "."));
    const rows = texts.map((_, n) => `<row ht="${"1".repeat(80)}">${shared(n)}</row><row/>`).join("");
    const file = xlsxFile(
      { Long: `${rows}<row>${number(1)}${number(2)}</row>`, Short: `<row>${shared(19_999)}</row>` },
      { strings: texts.map((text) => `<t>${text}</t>`) },
    );
    const shares = [];
    const [long, short] = await sheetsOf(file, { onProgress: (share) => shares.push(share) });
    expect(long.text === `${texts.map((text) => `${text},\n,\n`).join("")}1,2\n`).toBe(true);
    expect([long.rows, short.text]).toEqual([40_001, `${texts.at(-1)}\n`]);
    expect(shares.some((share) => share > 0 && share < 1)).toBe(true);
  });
});

test("an XLS file is read by the same rules", async () => {
  const formatted = (v, z) => ({ t: "n", v, z });
  const file = xlsFile([
    ["東京", true, { t: "e", v: 7 }],
    [0.1 + 0.2, formatted(501, "00000"), formatted(46085.5, "d mmm yy")],
  ]);
  expect(await textOf(file)).toBe("東京,TRUE,#DIV/0!\n0.3,00501,2026-03-04T12:00:00\n");
});

test("a file named .xls is read as what it is", async () => {
  expect(await textOf(zipFile("book.xls", xlsxParts({ S: `<row>${number(1)}</row>` })))).toBe("1\n");
  const kindOf = async (text) => (await readInput(new File([text], "book.xls"))).files[0].kind;
  expect([await kindOf("<html><table><tr><td>1"), await kindOf("a\tb\n1\t2\n")]).toEqual(["html", "table"]);
});

describe("an ODS file", () => {
  const table = (name, rows, more = "") => `<table:table table:name="${name}"${more}>${rows}</table:table>`;
  const row = (cells, repeats = 1) =>
    `<table:table-row table:number-rows-repeated="${repeats}">${cells}</table:table-row>`;
  const cell = (type, more, inside = "") =>
    `<table:table-cell office:value-type="${type}" ${more}>${inside}</table:table-cell>`;
  const float = (value, more = "") => cell("float", `office:value="${value}" ${more}`);
  const blank = '<table:table-cell table:number-columns-repeated="16384"/>';

  test("has values, and not what is shown or tied to them", async () => {
    const comment = "<office:annotation><text:p>Why?</text:p></office:annotation>";
    const cells = [
      cell("percentage", 'office:value="0.12345"', "<text:p>12%</text:p>"),
      cell("float", 'office:value="501"', "<text:p>00501</text:p>"),
      cell("date", 'office:date-value="1850-03-04"', "<text:p>4 March</text:p>"),
      cell("time", 'office:time-value="-PT36H00M00.25S"'),
      '<table:table-cell office:value-type="boolean" office:boolean-value="true"/>',
      '<table:table-cell table:formula="of:=1+1"/>',
      cell("string", "", `${comment}<text:p>a <text:s/>b </text:p><text:p/><text:p>é</text:p>`),
    ];
    const hidden = ' table:style-name="hidden"';
    const file = odsFile(table("P&amp;L", row(cells.join(""))) + table("a/b", row(float(1)), hidden));
    expect(await sheetsOf(file)).toEqual([
      {
        path: "book.ods/P&L",
        rows: 1,
        text: '0.12345,00501,1850-03-04,-36:00:00.25,TRUE,,"a  b \n\né"\n',
        note: expect.stringContaining("no saved value"),
      },
      { path: "book.ods/a_b", rows: 1, text: "1\n", note: "It is hidden in the workbook." },
    ]);
  });

  test("repeats values and not blanks, also when it is read in pieces", async () => {
    const numbers = Array.from({ length: 2000 }, (_, n) => n);
    const rows = numbers.map((n) => row(float(n, 'table:number-columns-repeated="2"'), 2) + row(blank, 3));
    const file = odsFile(table("S", rows.join("") + row(blank, 1_000_000)));
    expect(await textOf(file)).toBe(numbers.map((n) => `${n},${n}\n${n},${n}\n`).join(",\n,\n,\n"));
  });

  test("that repeats one value in every cell is refused", async () => {
    const file = odsFile(table("S", row(float(1, 'table:number-columns-repeated="16384"'), 1_048_576)));
    expect(await refusalOf(file)).toMatch(/^too large: .*5,000,000 cells/);
  });
});

describe("a workbook that cannot be read", () => {
  const good = () => xlsxParts({ S: `<row>${number(1)}</row>` });

  test("is locked if it is encrypted", async () => {
    const biff = [0x09, 0x08, 16, 0, 0, 6, 5, 0, ...Array(12).fill(0), 0x2f, 0, 6, 0, 0, 0, 1, 2, 3, 4];
    for (const file of [
      compoundFile("book.xlsx", { EncryptedPackage: [1], EncryptionInfo: [1] }),
      compoundFile("book.xls", { Workbook: biff }),
      odsFile("", "<manifest:encryption-data/>"),
    ])
      expect(await refusalOf(file)).toMatch(/^locked: "book\.\w+" cannot be read\..*remove its password/);
  });

  test("is damaged if it is cut short or lacks a part", async () => {
    const cut = (file) => new File([file.slice(0, file.size * 0.7)], file.name);
    const { "xl/sheets/0.xml": sheet, ...others } = good();
    for (const file of [
      cut(zipFile("book.xlsx", good())),
      cut(xlsFile(Array.from({ length: 500 }, (_, n) => [n]))),
      zipFile("book.xlsx", others),
      zipFile("book.xlsx", { ...others, "xl/sheets/0.xml": sheet.replace(/<\/row>.*/, "") }),
      xlsxFile({ S: `<row>${shared(3)}</row>` }),
    ])
      expect(await refusalOf(file)).toMatch(/^damaged: .*cut short\. Get a new copy/);
  });

  test("is unknown if it is another kind of document", async () => {
    const letter = zipFile("book.xlsx", { "word/document.xml": "<w:document/>" });
    expect(await refusalOf(letter)).toMatch(/^unknown: .*not a workbook/);
  });

  test("is too large if it would unpack to over 2 GB", async () => {
    const bytes = new DataView(await zipFile("book.xlsx", good()).arrayBuffer());
    // The end of a zip says where its list of files is, and that gives the unpacked size of the first.
    bytes.setUint32(bytes.getUint32(bytes.byteLength - 6, true) + 24, 3 * 2 ** 30, true);
    expect(await refusalOf(new File([bytes], "book.xlsx"))).toMatch(/^too large: .*over 2 GB/);
  });
});

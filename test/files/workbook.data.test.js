// readxl's test workbooks. Each digest is of the sheets' names and CSV, which were compared cell by cell with
// LibreOffice, and with openpyxl where that differed. Neither has a 29 February 1900, which the last test covers.
import { readInput } from "tabloom";
import { expect, inject, test } from "vitest";

const files = new Map(inject("workbooks"));

async function sheetsOf(name) {
  const bytes = Uint8Array.from(atob(files.get(name)), (letter) => letter.charCodeAt(0));
  return (await readInput(new File([bytes], name))).files.slice(1);
}

const WORKBOOKS = [
  ["big-texty-numbers-xlsx.xlsx", [7], "f891972b32952889"],
  ["blanks.xlsx", [3, 3, 4], "cca596ec658f9bfa"],
  ["clippy.xls", [5, 3], "18f19bcc1bda7082"],
  ["currency-formats-xlsx.xlsx", [3], "56cd3b9ba84ba9e3"],
  ["datasets.xlsx", [33, 72, 1001], "e88ca55c45941824"],
  ["dates-1900.xls", [1], "daed3ec64f8e15cc"],
  ["dates-leap-year-1900-xlsx.xlsx", [8, 11], "2e51d1cf7038702a"],
  ["deaths.xlsx", [19, 19], "965ab38c264e848f"],
  ["embedded-chartsheet.xlsx", [151, 0, 33, 72, 1001], "357f572143923a74"],
  ["empty-sheets.xlsx", [0, 1], "104cac5c1ce47d7f"],
  ["inlineStr.xlsx", [2], "9a782341c510368b"],
  ["los-angeles-arrests-xlsx.xlsx", [196], "683e8c00332cb016"],
  ["no-styles-or-sharedStrings-parts.xlsx", [12], "8b7154b4d7278498"],
  ["type-me.xlsx", [11, 8, 8, 7], "8a9703914a8ed479"],
  ["unnamed-duplicated-columns.xlsx", [3], "874b7649067a2972"],
  ["utf8-sheet-names.xlsx", [2, 2], "1ba50c0a2ab3433f"],
];

test("every workbook is listed", () => {
  expect([...files.keys()].filter((name) => name !== "LICENSE").sort()).toEqual(
    WORKBOOKS.map(([name]) => name).sort(),
  );
});

test.each(WORKBOOKS)("%s has the right values", async (name, rows, digest) => {
  const sheets = await sheetsOf(name);
  let text = "";
  for (const sheet of sheets) text += `${sheet.path.slice(name.length + 1)}\n${await sheet.text()}`;
  const hash = new DataView(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  expect(sheets.map((sheet) => sheet.rows)).toEqual(rows);
  expect(hash.getBigUint64(0).toString(16).padStart(16, "0"), text.slice(0, 2000)).toBe(digest);
});

test("the ten people in deaths.xlsx are on lines 6 to 15, and their ages sum to 729", async () => {
  const [arts] = await sheetsOf("deaths.xlsx");
  const lines = await arts.readLines({ start: 6, end: 15 });
  expect(lines.reduce((sum, line) => sum + Number(line.split(",")[2]), 0)).toBe(729);
});

test("each date around 29 February 1900 is what the text beside it says", async () => {
  const [dates] = await sheetsOf("dates-leap-year-1900-xlsx.xlsx");
  const rows = (await dates.readLines({ start: 2, end: 8 })).map((line) => line.split(","));
  expect(rows.map(([date]) => date.replace("T", " "))).toEqual(rows.map(([, text]) => text));
});

// The binary format of Excel 2003 and before, which is read whole: a sheet has at most 65,536 rows.
import { read, SSF, set_cptable, type WorkBook } from "@e965/xlsx";
import * as codePages from "@e965/xlsx/dist/cpexcel.full.mjs";
import { messageOf } from "../../../base/errors";
import { LOCAL_FORMATS } from "./cell-text";
import { damaged, locked, otherKind, tooLarge } from "./faults";
import { OPTIONS } from "./sheetjs";
import { rowsOfBook, type SheetRows } from "./sheets";

const MAX_BYTES = 100 * 2 ** 20;

// Excel 95 and before keep text in the code page that the file names.
set_cptable(codePages);

export async function* xlsRows(file: Blob): AsyncGenerator<SheetRows> {
  if (file.size > MAX_BYTES) throw tooLarge("It is an XLS file of over 100 MB");
  for (const rows of rowsOfBook(bookOf(new Uint8Array(await file.arrayBuffer())))) {
    // This is what comes of a file that states another version of the format than the one that it is in.
    const isGarbled = rows.cells["!data"]?.some((row) =>
      row.some(({ v }) => typeof v === "string" && v.includes("\0\0")),
    );
    if (isGarbled) throw damaged();
    yield rows;
  }
}

function bookOf(bytes: Uint8Array): WorkBook {
  for (const [id, format] of LOCAL_FORMATS) SSF.load(format.code, id);
  try {
    return read(bytes, { ...OPTIONS, cellText: false });
  } catch (error) {
    // An encrypted XLSX file comes here too, since it is kept in the same kind of container.
    if (/password|encrypt/i.test(messageOf(error))) throw locked();
    throw /Cannot find Workbook stream/.test(messageOf(error)) ? otherKind() : error;
  }
}

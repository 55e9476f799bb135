import { CFB, type ParsingOptions, parse_zip, type WorkBook } from "@e965/xlsx";

declare module "@e965/xlsx" {
  /** What `read` calls once it has unpacked a zip. */
  function parse_zip(zip: unknown, options: ParsingOptions): WorkBook;
}

/** Values and number formats, and nothing else. */
export const OPTIONS: ParsingOptions = { dense: true, cellNF: true, cellFormula: false, cellHTML: false };

/** Reads these files as if they were a zip. */
export function readFiles(files: Iterable<[path: string, xml: string]>, options?: ParsingOptions): WorkBook {
  const zip = CFB.utils.cfb_new();
  const encoder = new TextEncoder();
  for (const [path, xml] of files) CFB.utils.cfb_add(zip, path, encoder.encode(xml), { unsafe: true });
  return parse_zip(zip, { ...OPTIONS, ...options });
}

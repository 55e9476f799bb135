// What a file's name, its type and its first bytes say about how to read it.
import type { Reader } from "../reader";
import { bytesOf, type Content } from "./content";

export interface Label {
  /** Without any folder. */
  name: string;
  /** A media type, perhaps with parameters, or "". */
  type: string;
}

/** The files that a reader, or any other way of reading, is meant for. */
export type Claim = Pick<Reader, "extensions" | "types">;

export const GZIP: Claim = { extensions: ["gz", "tgz", "gzip"] };
export const ZIP: Claim = { extensions: ["zip"], types: ["application/zip", "application/x-zip-compressed"] };
export const TAR: Claim = { extensions: ["tar"], types: ["application/x-tar"] };
const TABLE: Claim = {
  extensions: ["csv", "tsv", "jsonl", "ndjson"],
  types: ["text/csv", "text/tab-separated-values", "application/jsonl", "application/x-ndjson"],
};

/** In lower case. A number, as in "app.log.1", is not an ending. */
export const endingOf = (name: string): string | undefined =>
  /\.(?!\d+$)([a-z\d]+)$/.exec(name.toLowerCase())?.[1];

/** A type counts only where there is no ending: Windows, for one, gives a CSV file the type of a workbook. */
export function claims({ extensions, types = [] }: Claim, { name, type }: Label): boolean {
  const lowered = name.toLowerCase();
  if (extensions.some((ending) => lowered.endsWith(`.${ending}`))) return true;
  return !endingOf(name) && types.includes(type.replace(/\s*;.*/, ""));
}

export const kindOfText = (label: Label): "table" | "text" => (claims(TABLE, label) ? "table" : "text");

export const parameterOf = (type: string, name: "charset" | "errors"): string | undefined =>
  new RegExp(`(?:^|;)\\s*${name}\\s*=\\s*"?([^\\s;"]+)`).exec(type)?.[1];

/** A file's first bytes, a character for each. Git looks at as many to tell text from binary data. */
export const headOf = async (content: Content): Promise<string> =>
  latin1.decode(await bytesOf(content, 0, 8000));

const latin1 = new TextDecoder("latin1");

const BOMS = [
  ["\xEF\xBB\xBF", "utf-8"],
  ["\xFF\xFE\0\0", "utf-32le"],
  ["\0\0\xFE\xFF", "utf-32be"],
  ["\xFF\xFE", "utf-16le"],
  ["\xFE\xFF", "utf-16be"],
] as const;

export const encodingOfBom = (head: string): string | undefined =>
  BOMS.find(([bom]) => head.startsWith(bom))?.[1];

/** Gzip's second byte, 0x8B, is this character in what browsers call Latin-1. */
export const isGzip = (head: string): boolean => head.startsWith("\x1F\u2039");

/** A PDF need have no NULs. */
export const isText = (head: string): boolean =>
  encodingOfBom(head) !== undefined || !(head.includes("\0") || /^\s*%PDF-\d/.test(head) || isGzip(head));

// What is changed in the XML of an XLSX file, so that SheetJS reads it rightly and a piece at a time.
import { DOUBTFUL_ZERO, LOCAL_FORMATS, UNCALCULATED } from "./cell-text";
import { type Rewrite, TEXT_REWRITES } from "./xml-pieces";

/** For the pieces of one sheet, in order. `isStale` says that the workbook has yet to be calculated. */
export const sheetRewrites = (prefix: string, isStale: boolean): Rewrite[] => [
  unprefixed(prefix),
  numberedRows(),
  ...(isStale ? [STALE_ZERO] : []),
  ...CELL_REWRITES,
];

export const stringRewrites = (prefix: string): Rewrite[] => [
  unprefixed(prefix),
  ...TEXT_REWRITES,
  MIXED_TEXT,
  // SheetJS would skip an empty text, and misnumber those after it.
  [/<si\s*\/>/g, "<si></si>"],
];

const unprefixed = (prefix: string): Rewrite => [prefix ? new RegExp(`(</?)${prefix}`, "g") : /^()/, "$1"];

/** A row need not state its number, but must once the rows before it are in another piece. */
function numberedRows(): Rewrite {
  let number = 0;
  return [
    /<row(?=[\s/>])([^<>]*)>/g,
    (_, attributes) => {
      number = Number(/\sr=["'](\d+)/.exec(attributes)?.[1] ?? number + 1);
      return attributes.endsWith("/") ? "" : `<row r="${number}">`;
    },
  ];
}

export const FRAME_REWRITES: Rewrite[] = [
  ...TEXT_REWRITES,
  // A module of macros that is listed as a sheet would shift the names of the sheets after it.
  [/<sheet\s[^<>]*:id=""[^<>]*\/>/g, ""],
  // A style gets a built-in format that SheetJS knows, in place of one that it does not.
  [
    /(<(?:\w+:)?xf\s[^<>]*\bnumFmtId=")(\d+)/g,
    (_, tag, id) => tag + (LOCAL_FORMATS.get(Number(id))?.like ?? id),
  ],
];

/** Of two attributes with one name, SheetJS takes the last. */
const asText = (tag: string, text: string): string => `${tag} t="inlineStr"><is><t>${text}</t></is>`;

/** Of a text that begins plain and goes on in other fonts, SheetJS would keep only the beginning. */
const MIXED_TEXT: Rewrite = [/(<(?:si|is)>)\s*(<t\b[^<>]*>[^<]*<\/t>)(?=\s*<r>)/g, "$1<r>$2</r>"];

const STALE_ZERO: Rewrite = [
  /(<c(?![^<>]*\st="b")(?:\s[^<>]*)?)><f\b[^<>/]*>[^<]*<\/f><v>0<\/v>/g,
  asText("$1", DOUBTFUL_ZERO),
];

const CELL_REWRITES: Rewrite[] = [
  ...TEXT_REWRITES,
  MIXED_TEXT,
  // A formula with no value would be read as an empty cell. For one that gives text, an empty value is a value.
  [
    /(<c(?:\s[^<>]*)?)>\s*<f\b[^<>]*(?:\/>|>[^<]*<\/f>)\s*(<v\s*\/>|<v><\/v>)?\s*(?=<\/c>)/g,
    (_, tag, empty) => asText(tag, empty && /\st=["']str["']/.test(tag) ? "" : UNCALCULATED),
  ],
  // These are right as they are written. SheetJS would unescape a formula's text twice, drop newer errors such as
  // #SPILL!, move dates before 1900 by a day, and round whole numbers of over 15 digits.
  [
    /(<c\s[^<>]*\bt=["'](?:str|e)["'][^<>/]*)>\s*(?:<f\b[^<>]*(?:\/>|>[^<]*<\/f>)\s*)?<v\b[^<>/]*>([^<]*)<\/v>/g,
    asText("$1", "$2"),
  ],
  [/(<c\s[^<>]*\bt=["']d["'][^<>]*)>\s*<v>(1[0-8]\d\d-[^<]*)<\/v>/g, asText("$1", "$2")],
  [/(<c(?:\s[^<>]*)?)>\s*<v>(-?\d{16,})<\/v>/g, asText("$1", "$2")],
  // With a type that it does not know, SheetJS passes on the number of the shared text, and need not be given them all.
  [/(<c\s[^<>]*)\bt=["']s["']/g, '$1t="shared"'],
];

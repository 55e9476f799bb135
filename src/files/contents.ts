// What reading a file or a folder has found, as the journal records it. The bytes are not in here but in a list of
// blobs beside it, of which the first is the file as it was given.
import * as v from "valibot";

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** What a file is to an agent. */
export const FILE_KINDS = [
  /** Logs, code, Markdown, XML and the like. */
  "text",
  /** CSV, TSV or JSON Lines. */
  "table",
  /** It has no text of its own. Each of its sheets is a file below it. */
  "workbook",
  "sheet",
  /** Its text is its rows as CSV. */
  "parquet",
  "pdf",
  /** DOCX, PPTX, EPUB or whatever a user's reader takes. Its text is Markdown. */
  "document",
  "html",
  /** What a person would read on the HTML page beside it, as Markdown. */
  "readable",
  "image",
] as const;

const bytes = v.object({
  /** An index into the list of blobs. The small files of a folder lie end to end in one blob. */
  blob: count,
  start: count,
  size: count,
});
/** A stretch of a blob. */
export type Bytes = v.InferOutput<typeof bytes>;

const storedText = v.object({
  ...bytes.entries,
  lines: count,
  /**
   * The starts of lines, about `BLOCK_BYTES` apart: each an offset from `start`, and the number of the line there,
   * from 1. The first line is not listed, so a small text has none.
   */
  marks: v.optional(v.array(v.tuple([count, count]))),
});
/** UTF-8, which may begin with a BOM. A line ends with LF, CRLF or CR, and a final one does not begin another line. */
export type StoredText = v.InferOutput<typeof storedText>;

/** How much of a text is in memory at a time, unless one line is longer. */
export const BLOCK_BYTES = 2 ** 20;

const facts = v.object({
  kind: v.picklist(FILE_KINDS),
  /** For a PDF or a presentation: the line of its text on which each page or slide begins. */
  pageStarts: v.optional(v.array(count)),
  /** The pages, from 1, that show something and have no text. */
  scans: v.optional(v.array(count)),
  /** For a sheet or a Parquet file. */
  rows: v.optional(count),
  /** For a table whose format declares them. */
  columns: v.optional(v.array(v.object({ name: v.string(), type: v.string() }))),
  /** For an image, in pixels. */
  width: v.optional(count),
  height: v.optional(count),
  /** What the person and the model should know, such as that a sheet is hidden. It quotes no value. */
  note: v.optional(v.string()),
});
/** What is known of a file without opening it. */
export type FileFacts = v.InferOutput<typeof facts>;

const storedFile = v.object({
  ...facts.entries,
  /** What follows the input's own path: "" for the file itself, or such as "/src/main.ts", "/Sheet1" or ".md". */
  path: v.string(),
  /** The file as it was, once unpacked. Absent for a part of another, such as a sheet. */
  original: v.optional(bytes),
  /** It was in a `.gz`, or in an archive inside the input. No patch can change it there. */
  isUnpacked: v.optional(v.literal(true)),
  /** For a plain file in UTF-8, the very same bytes as `original`. */
  text: v.optional(storedText),
});
export type StoredFile = v.InferOutput<typeof storedFile>;

export const contents = v.object({
  /** How many blobs there are. */
  blobs: count,
  files: v.array(storedFile),
  /** For a folder, zip or tar. */
  folder: v.optional(
    v.object({
      /** The files that could not be read, with paths as in `files`. */
      unread: v.array(v.object({ path: v.string(), reason: v.string() })),
      /** How many files and folders were left out, since they are `.git` or a `.gitignore` names them. */
      leftOut: count,
    }),
  ),
});
export type Contents = v.InferOutput<typeof contents>;

/** The most that the files of one run may come to, unpacked. It leaves room around a file of 2 GB. */
export const MAX_RUN_BYTES = 2.5 * 2 ** 30;

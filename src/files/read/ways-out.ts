// What to tell someone whose file is of a kind that Tabloom does not read.
import type { FileTypeResult } from "file-type/core";
import { UnreadableFile } from "../reader";

const UNREAD_KINDS: [endings: string, message: string][] = [
  ["doc dot", "It is in Word's old format. Save it as .docx or PDF."],
  ["ppt pps", "It is in PowerPoint's old format. Save it as .pptx or PDF."],
  ["odt pages", "Tabloom does not read this kind of document. Export it as .docx or PDF."],
  ["odp", "Tabloom does not read this kind of presentation. Export it as .pptx or PDF."],
  ["numbers xlsb", "Tabloom does not read this kind of workbook. Export it as .xlsx or CSV."],
  ["msg", "It is a message in Outlook's format. Save it as .eml, text or PDF."],
  ["heic heif avif tif tiff bmp psd", "Tabloom does not read this kind of image. Export it as JPEG or PNG."],
  ["7z rar xz bz2 zst lz4", "Tabloom unpacks only zip, tar and gzip. Unpack it, and add what is inside."],
  ["sqlite sqlite3 duckdb mdb accdb", "It is a database. Export its tables as CSV or Parquet."],
];

/** The refusal of a kind that people often bring, by its usual ending. */
export function unreadKind(ending = ""): UnreadableFile | undefined {
  const kind = UNREAD_KINDS.find(([endings]) => endings.split(" ").includes(ending));
  return kind && new UnreadableFile("unknown", kind[1]);
}

export function unknownData(head: string, found?: FileTypeResult): UnreadableFile {
  return new UnreadableFile("unknown", found ? aboutKind(found) : aboutNuls(head));
}

function aboutKind({ ext, mime }: FileTypeResult): string {
  if (ext === "zip" || ext === "jar")
    return "It is a zip under another name. To read the files in it, give it the ending .zip.";
  if (ext === "cfb")
    return "It is an Office file that is in an old format or has a password. Save it as .docx, .pptx or .xlsx, without a password.";
  if (/^(audio|video)\//.test(mime))
    return "It is sound or video, which Tabloom does not read. Add a transcript.";
  return `It is binary data (${ext}), which Tabloom does not read. Export it as text or PDF.`;
}

function aboutNuls(head: string): string {
  const order = /^([^\0]\0){4}/.test(head) ? "le" : /^(\0[^\0]){4}/.test(head) ? "be" : undefined;
  return order
    ? `It has NUL bytes, as UTF-16 has, but no BOM to say so. Save it as UTF-8, or give it the type "text/plain;charset=utf-16${order}".`
    : 'It is binary data: it has NUL bytes near its start. Export it as text or PDF. If it is text, give it the type "text/plain;charset=utf-8".';
}

export const isLfsPointer = (head: string): boolean => head.startsWith("version https://git-lfs");

/** For a text whose name has the ending of a binary format. */
export function notAsNamed(head: string, isPage: boolean): UnreadableFile {
  const refusal = (message: string): UnreadableFile => new UnreadableFile("damaged", message);
  if (head === "") return refusal("It is empty. Get it again.");
  if (isLfsPointer(head))
    return refusal('It is only a pointer to a file in Git LFS. Fetch the file with "git lfs pull".');
  return refusal(
    `It is ${isPage ? "a web page" : "text"}, and not what its name says. Get it again, or give it the ending ${isPage ? ".html" : ".txt"}.`,
  );
}

export const savedRun = (): UnreadableFile =>
  new UnreadableFile(
    "unknown",
    "It is a run or a backup that Tabloom has saved. Open it with Import, or restore it in Settings.",
  );

// Decides how a file is to be read. Its name says so, unless its bytes show that the name is wrong.
import { fileTypeFromBlob, fileTypeFromBuffer } from "file-type/core";
import type { Content } from "./content";
import {
  type Claim,
  claims,
  endingOf,
  GZIP,
  headOf,
  isGzip,
  isText,
  kindOfText,
  type Label,
  parameterOf,
  TAR,
  ZIP,
} from "./naming";
import { isLfsPointer, notAsNamed, unknownData, unreadKind } from "./ways-out";

export interface ReaderClaim extends Claim {
  isUsers: boolean;
}

/** `reader` is an index into the list of readers. */
export type Format =
  | { is: "gzip" }
  | { is: "zip" | "tar" }
  | { is: "text" | "table"; note?: string }
  | { is: "html"; reader: number; note?: string }
  | { is: "for a reader"; reader: number; label: Label };

/** What is inside a gzipped file. */
export const gunzipped = ({ name, type }: Label): Label => ({
  name: name.replace(/\.tgz$/i, ".tar").replace(/\.gz(ip)?$/i, ""),
  type,
});

export async function formatOf(content: Content, label: Label, readers: ReaderClaim[]): Promise<Format> {
  const reader = readers.findIndex((each) => claims(each, label));
  if (readers[reader]?.isUsers) return { is: "for a reader", reader, label };
  const head = await headOf(content);
  if (isGzip(head)) return { is: "gzip" };
  // A browser may unpack a download, and leave its name as it was.
  if (claims(GZIP, label) && head !== "") return formatOf(content, gunzipped(label), readers);
  return isText(head) ? textFormat(head, label, readers) : binaryFormat(content, head, label, readers);
}

function textFormat(head: string, label: Label, readers: ReaderClaim[]): Format {
  const reader = readers.findIndex((each) => claims(each, label));
  const html = readers.findIndex(({ extensions, isUsers }) => !isUsers && extensions.includes("html"));
  // Without its NULs, the markup of a text in UTF-16 reads as any other's.
  const start = head.replaceAll("\0", "").replace(/^[^!-~]+/, "");
  const isPage = /^<(?!.*<Workbook\b).*?\b(html|table)\b/is.test(start);
  if (reader >= 0 && reader === html) return { is: "html", reader };
  // Many programs export CSV or a web page as .xls, since Excel opens those too.
  if (endingOf(label.name) === "xls" && head !== "" && !isLfsPointer(head)) {
    const note = `Despite its name, it is ${isPage ? "a web page" : "text"} and not a workbook.`;
    if (isPage && html >= 0) return { is: "html", reader: html, note };
    return { is: /^(<|MIME-Version)/.test(start) ? "text" : "table", note };
  }
  const isMisnamed = reader >= 0 || [GZIP, ZIP, TAR].some((claim) => claims(claim, label));
  if (!isMisnamed || !endingOf(label.name)) return { is: kindOfText(label) };
  // Something may stand before a PDF or a zip, such as the script of one that unpacks itself.
  if (readers[reader]?.extensions.includes("pdf") && head.includes("%PDF-"))
    return { is: "for a reader", reader, label };
  if (claims(ZIP, label) && head.includes("\x03")) return { is: "zip" };
  throw notAsNamed(head, isPage);
}

async function binaryFormat(
  content: Content,
  head: string,
  label: Label,
  readers: ReaderClaim[],
): Promise<Format> {
  const sniffing = content instanceof Blob ? fileTypeFromBlob(content) : fileTypeFromBuffer(content);
  const found = await sniffing.catch(() => undefined);
  const ending = endingOf(label.name);
  // A zip with some other ending, such as .jar or .pages, is more than its files.
  const isZip = found?.ext === "zip" && (!ending || claims(TAR, label));
  if (found?.ext === "tar" || isZip) return { is: isZip ? "zip" : "tar" };
  const refusal = unreadKind(found?.ext);
  if (!refusal && claims(TAR, label)) return { is: "tar" };
  if (!refusal && claims(ZIP, label)) return { is: "zip" };

  // Of what Office's old container may hold, only a workbook is read. Its reader says so if it is something else.
  const sniffed = found?.ext === "cfb" && !ending ? "xls" : found?.ext;
  const byContent = readers.findIndex(({ extensions }) => sniffed && extensions.includes(sniffed));
  if (found && byContent >= 0)
    return { is: "for a reader", reader: byContent, label: { ...label, type: found.mime } };
  if (refusal) throw refusal;
  const byName = readers.findIndex((each) => claims(each, label) && !each.extensions.includes("html"));
  if (byName >= 0) return { is: "for a reader", reader: byName, label };
  if (!found && parameterOf(label.type, "charset")) return textFormat(head, label, readers);
  throw unreadKind(ending) ?? unknownData(head, found);
}

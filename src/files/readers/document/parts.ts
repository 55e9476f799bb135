// DOCX, PPTX and EPUB files are zips of XML. They are unpacked here, and not by anydoc, so that pictures and videos
// never enter memory, a damaged part is not skipped in silence, and what anydoc would drop can be put into words first.
import { type Document, type Format, toDocument } from "@firecrawl/anydoc-wasm";
import { zipSync } from "fflate";
import { openZip, ZipError } from "../../../base/zip";
import { MAX_RUN_BYTES } from "../../contents";
import { UnreadableFile } from "../../reader";
import type { Progress } from "../serve";

/** The text of each file in the zip, by path. That of a picture, a font or the like is empty. */
export type Parts = Map<string, string>;

const MAX_TEXT_MB = 128;
const MAX_PARTS = 50_000;

/** By what they are not, since a book's chapters may have any name. */
const MEDIA =
  /\.(png|jpe?g|jfif|gif|webp|bmp|tiff?|[ew]m[fz]|wdp|mp[34g]|m4[av]|mov|avi|wm[av]|wav|og[gv]|webm|glb|(od)?ttf|otf|woff2?|fntdata|bin|pdf|xls[xmb]?|docx?|pptx?)$/i;

export const damaged = (): UnreadableFile =>
  new UnreadableFile(
    "damaged",
    "It is damaged or cut short, or is not what its name says. Get a whole copy, or open it and save it again.",
  );

const tooLarge = (cause: string): UnreadableFile =>
  new UnreadableFile("too large", `${cause} Divide it into smaller files, or save it as a PDF.`);

export async function unpack(file: Blob, progress: Progress): Promise<Parts> {
  try {
    const entries = await openZip(file, { bytes: MAX_RUN_BYTES, files: MAX_PARTS });
    const texts = entries.filter(({ path }) => !MEDIA.test(path));
    if (texts.reduce((sum, { size }) => sum + size, 0) > MAX_TEXT_MB * 2 ** 20)
      throw tooLarge(`Without its pictures it unpacks to over ${MAX_TEXT_MB} MB, which is the limit.`);
    const parts: Parts = new Map(entries.map(({ path }) => [path, ""]));
    for (const [index, entry] of texts.entries()) {
      parts.set(entry.path, decodeXml(await entry.bytes()));
      progress(index / texts.length);
    }
    return parts;
  } catch (error) {
    if (!(error instanceof ZipError)) throw error;
    if (error.fault === "too large") throw tooLarge(error.message);
    throw error.fault === "damaged" ? await whyNoZip(file) : new UnreadableFile(error.fault, error.message);
  }
}

/** Office puts an encrypted file, like its formats from before 2007, in a container that is no zip. */
async function whyNoZip(file: Blob): Promise<UnreadableFile> {
  const head = new Uint8Array(await file.slice(0, 4).arrayBuffer());
  if (head.join() !== "208,207,17,224") return damaged();
  const ends = await new Blob([file.slice(0, 2 ** 20), file.slice(-(2 ** 20))]).arrayBuffer();
  return new TextDecoder("utf-16le").decode(ends).includes("EncryptedPackage")
    ? new UnreadableFile("locked", "It has a password. Open it, and save a copy without one.")
    : new UnreadableFile(
        "unknown",
        "It is in an older Office format than its name says. Open it, and save it in the new one.",
      );
}

const DECLARED_ENCODING = /^(<\?xml[^>]*encoding=["'])([^"']+)/;

/** XML is in the encoding that its BOM or its first line names. */
function decodeXml(bytes: Uint8Array): string {
  const declared = DECLARED_ENCODING.exec(String.fromCharCode(...bytes.subarray(0, 100)))?.[2];
  const byBom = { 255: "utf-16le", 254: "utf-16be" }[bytes[0] ?? 0];
  // A first line that could be read a byte at a time is not in UTF-16, whatever it says.
  const encoding = byBom ?? declared?.replace(/^utf-16.*/i, "utf-8");
  return new TextDecoder(encoding).decode(bytes).replace(DECLARED_ENCODING, "$1UTF-8");
}

/** The parts, with those whose path matches rewritten. */
export function rewrite(parts: Parts, paths: RegExp, change: (text: string, path: string) => string): Parts {
  return new Map(Array.from(parts, ([path, text]) => [path, paths.test(path) ? change(text, path) : text]));
}

export function parse(parts: Parts, format: Format): Document {
  const encoder = new TextEncoder();
  const files = Object.fromEntries(Array.from(parts, ([path, text]) => [path, encoder.encode(text)]));
  try {
    return toDocument(zipSync(files, { level: 0 }), format);
  } catch (error) {
    const { code, message } = error as Error & { code?: string };
    if (!code) throw error;
    if (message.includes("no chapter"))
      throw new UnreadableFile(
        "unknown",
        "Its pages are only pictures, or are damaged. Convert it to a PDF.",
      );
    throw code === "resourceLimit"
      ? tooLarge(`It is too long or too deeply nested (${message}).`)
      : damaged();
  }
}

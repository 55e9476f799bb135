import type { ZipEntry } from "../../../base/zip";
import { damaged, tooLarge } from "./faults";

const MAX_PIECE_LENGTH = 2 ** 27;

/** What an XML file begins with, or nothing if it is not one. */
export async function rootOf(entry: ZipEntry): Promise<{ prefix: string; name: string } | undefined> {
  const reader = entry.stream().getReader();
  const { value } = await reader.read();
  await reader.cancel();
  const [, prefix = "", name] =
    /<([\w.-]+:)?([\w.-]+)[\s/>]/.exec(new TextDecoder().decode(value?.subarray(0, 4096))) ?? [];
  return name ? { prefix, name } : undefined;
}

/** An XML file's text, cut before an element of this name whenever it has reached `length`. */
export async function* xmlPieces(
  entry: ZipEntry,
  element: string,
  onRead: (bytes: number) => void,
  length: number,
): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const reader = entry.stream().getReader();
  let xml = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    onRead(read.value.length);
    const text = decoder.decode(read.value, { stream: true });
    const cut =
      xml.length < length ? -1 : Math.max(text.lastIndexOf(`<${element} `), text.lastIndexOf(`<${element}>`));
    if (cut < 0) xml += text;
    else {
      yield xml + text.slice(0, cut);
      xml = text.slice(cut);
    }
    if (xml.length > MAX_PIECE_LENGTH) throw tooLarge("One of its rows unpacks to over 128 MB");
  }
  // The program that wrote it stopped half-way, and yet closed the zip.
  if (!/<\/([\w.-]+:)?(worksheet|sst|document-content)>|<([\w.-]+:)?(worksheet|sst)\b[^<>]*\/>/.test(xml))
    throw damaged();
  yield xml;
}

/** A pattern in XML that SheetJS would misread, and what to give it instead. */
export type Rewrite = [RegExp, string | ((match: string, ...groups: string[]) => string)];

export const rewritten = (xml: string, rewrites: readonly Rewrite[]): string =>
  rewrites.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement as string), xml);

export const TEXT_REWRITES: Rewrite[] = [
  // SheetJS cuts the number of a character to 16 bits, which spoils emoji.
  [/&#(\d{5,7}|x[\da-f]{5,6});/gi, (_, number) => String.fromCodePoint(Number(`0${number}`))],
  // It finds CDATA in plain text only.
  [/<!\[CDATA\[(.*?)\]\]>/gs, (_, text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)],
];

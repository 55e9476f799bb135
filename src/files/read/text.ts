// A text is UTF-8, or what its BOM or its type's `charset` says. Nothing is guessed.
import { withCommas } from "../../base/wording";
import type { Bytes, StoredText } from "../contents";
import { UnreadableFile } from "../reader";
import { type Advance, partOf } from "./advance";
import { bytesOf, type Chunk, type Content, chunksOf } from "./content";
import { indexLines, isBreak, type LineIndex } from "./line-index";
import { encodingOfBom, headOf, parameterOf } from "./naming";
import type { Shelf } from "./shelf";
import { collect } from "./spool";

export interface TextFile {
  original: Bytes;
  text: StoredText;
  note?: string;
}

/** How much of an odd line is shown, on each side of its first odd byte. */
const SHOWN_BYTES = 200;

/** Puts a text file on the shelf, and a copy in UTF-8 if it is in another encoding. */
export async function shelveText(
  content: Content,
  type: string,
  shelf: Shelf,
  advance: Advance,
): Promise<TextFile> {
  const lenient = parameterOf(type, "errors") === "replace";
  const decoder = decoderFor(encodingOfBom(await headOf(content)) ?? parameterOf(type, "charset"), lenient);
  const isUtf8 = decoder.encoding === "utf-8";
  const step = partOf(advance, isUtf8 ? 1 : 0.5);
  const utf8 = isUtf8 ? content : await collect(transcoded(content, decoder, step));
  const { odd, ...index } = await indexLines(utf8, lenient, step);
  if (odd && !lenient) {
    throw new UnreadableFile(
      "encoding",
      `Its line ${withCommas(odd.line)} is not UTF-8. Save it as UTF-8, or name its encoding in its type, as in "text/plain;charset=windows-1252". To accept a few bad bytes, use "charset=utf-8;errors=replace".`,
      await oddLineOf(content, odd),
    );
  }
  const original = await shelf.put(content);
  const text = { ...(isUtf8 ? original : await shelf.put(utf8)), ...index };
  if (!odd) return { original, text };
  return {
    original,
    text,
    note: `Bytes that are not UTF-8 are shown as \uFFFD, the first in line ${withCommas(odd.line)}.`,
  };
}

function decoderFor(label = "utf-8", lenient: boolean): TextDecoder {
  try {
    return new TextDecoder(label, { fatal: !lenient });
  } catch {
    throw new UnreadableFile(
      "encoding",
      `Browsers cannot read its encoding, "${label}". Save it as UTF-8, or name one that they know, such as "windows-1252" or "shift_jis".`,
    );
  }
}

async function* transcoded(content: Content, decoder: TextDecoder, advance: Advance): AsyncGenerator<Chunk> {
  const encoder = new TextEncoder();
  try {
    for await (const chunk of chunksOf(content, advance))
      yield encoder.encode(decoder.decode(chunk, { stream: true }));
    yield encoder.encode(decoder.decode());
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    // The odd line lets a person choose again.
    const { odd } = await indexLines(content, false, partOf(advance, 0));
    throw new UnreadableFile(
      "encoding",
      `It is not valid ${decoder.encoding}. Name another encoding in its type, or add ";errors=replace" there to accept a few bad bytes.`,
      odd && (await oddLineOf(content, odd)),
    );
  }
}

async function oddLineOf(
  content: Content,
  { line, offset }: NonNullable<LineIndex["odd"]>,
): Promise<UnreadableFile["oddLine"]> {
  const start = Math.max(0, offset - SHOWN_BYTES);
  const around = await bytesOf(content, start, offset + SHOWN_BYTES);
  const lineStart = around.subarray(0, offset - start).findLastIndex(isBreak) + 1;
  const rest = around.subarray(lineStart);
  const lineEnd = rest.findIndex(isBreak);
  return { number: line, bytes: rest.slice(0, lineEnd < 0 ? undefined : lineEnd) };
}

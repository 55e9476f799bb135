import { type Reading, UnreadableFile } from "../../reader";
import { type Parts, parse, rewrite } from "./parts";
import { anchorOf, documentToMarkdown, LOWER, RAISE } from "./to-markdown";

/** A book without DRM may still scramble its fonts, by one of these. */
const FONT_SCRAMBLING = ["http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"];

function hasDrm(parts: Parts): boolean {
  const methods = parts
    .get("META-INF/encryption.xml")
    ?.matchAll(/EncryptionMethod\s+Algorithm=["']([^"']*)/g);
  return Array.from(methods ?? []).some(([, method = ""]) => !FONT_SCRAMBLING.includes(method));
}

/** anydoc would run raised text, and the reading above a character, together with the text around it. */
const spellOut = (xhtml: string): string =>
  xhtml
    .replace(/<sup(\s[^<>]*)?(?<!\/)>/g, `$&${RAISE}`)
    .replaceAll("</sup>", `${LOWER}$&`)
    .replace(/<rp>[^<]*<\/rp>/g, "")
    .replace(/<rt(\s[^<>]*)?(?<!\/)>/g, "$&(")
    .replace(/<\/rt>/g, ")$&");

export function readEpub(parts: Parts): Pick<Reading, "text" | "note"> {
  if (hasDrm(parts))
    throw new UnreadableFile("locked", "It is protected by DRM. Get a copy without DRM from its publisher.");
  const book = parse(rewrite(parts, /\.(x?html?|xml)$/i, spellOut), "epub");
  const text = `${documentToMarkdown(book)}\n`;

  // anydoc skips a chapter that it cannot read.
  const contents = Array.from(parts).find(([path]) => path.endsWith(".opf"))?.[1] ?? "";
  const listed = new Set(contents.replace(/<!--.*?(-->|$)/gs, "").match(/(?<=\sidref=["'])[^"']+/g)).size;
  const lost = listed - book.blocks.filter((block) => parts.has(anchorOf(block) ?? "")).length;
  return lost > 0
    ? {
        text,
        note: `Of its ${listed} sections, ${lost} are damaged or are only pictures, and were not read.`,
      }
    : { text };
}

// Generates PDFs, in a browser and in Node.
import { zlibSync } from "fflate";
import { drawNumber } from "./image.js";

const literal = (text) => `(${text.replace(/[\\()]/g, "\\$&")})`;
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const utf16 = (text) => text.replace(/./gs, (unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));

/** Draws text in Helvetica. `y` goes down from the top of a page of 612 by 792. */
export const textAt = (x, y, text, size = 12) =>
  `BT /Latin ${size} Tf ${x} ${792 - y} Td ${literal(text)} Tj ET\n`;

/** Draws text in a Japanese font that the file does not have, so that reading it takes Adobe's character maps. */
export const japaneseAt = (x, y, text) => `BT /Japanese 12 Tf ${x} ${792 - y} Td <${utf16(text)}> Tj ET\n`;

/** Draws Hebrew letters, given in the order in which they stand from the left. Each is 6 wide. */
export const hebrewAt = (x, y, text) =>
  `BT /Hebrew 12 Tf ${x} ${792 - y} Td <${hex([...text].map((letter) => letter.charCodeAt(0) - 0x5d0 + 65))}> Tj ET\n`;

/** Draws the Arabic word "دولار", whose lam and alef are one glyph. */
export const dollarAt = (x, y) => `BT /Hebrew 12 Tf ${x} ${792 - y} Td (abcd) Tj ET\n`;

const HEBREW_NAMES = Array.from({ length: 27 }, (_, index) => `/afii${57664 + index}`).join("");
const FONTS = `/Latin << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding << /BaseEncoding /WinAnsiEncoding /Differences [1 /fi] >> >>
  /Hebrew << /Type /Font /Subtype /Type1 /BaseFont /Hebrew /FirstChar 65 /LastChar 100 /Widths [${"500 ".repeat(36)}] /Encoding << /Differences [65 ${HEBREW_NAMES} 97 /uni0631 /uniFEFB /uni0648 /uni062F] >> >>
  /Japanese << /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3
    /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >> >>] >>`;

const stream = (data, entries = "") => `<< ${entries} /Length ${data.length} >>\nstream\n${data}\nendstream`;

/** 8 by 8, with its left half black, as a fax machine writes it. pdf.js reads that with its JBIG2 decoder. */
const FAX =
  "/Width 8 /Height 8 /ImageMask true /Filter [/ASCIIHexDecode /CCITTFaxDecode] /DecodeParms [null << /K -1 /Columns 8 >>]";

function imageOf(scan) {
  const [data, entries] =
    scan === "fax"
      ? ["26afffe0020020", FAX]
      : [
          hex(zlibSync(drawNumber(scan, 306, 396))),
          "/Width 306 /Height 396 /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter [/ASCIIHexDecode /FlateDecode]",
        ];
  return stream(`${data}>`, `/Subtype /Image ${entries}`);
}

/**
 * The bytes of a PDF. A page is its lines of text, or `{ scan, content, fields }`: a number that an image of the whole
 * page shows (or "fax"), what is drawn over it, and filled fields as `[x, y, name, value]`.
 * With `locked`, no password opens it.
 */
export function pdf(pages, { locked = false } = {}) {
  const objects = ["<< /Type /Catalog /Pages 2 0 R >>", "", `<< ${FONTS} >>`];
  const add = (object) => `${objects.push(object)} 0 R`;
  const kids = pages.map((page) => {
    const lines = typeof page === "string" ? page.split("\n") : [];
    const {
      scan,
      fields = [],
      content = lines.map((line, index) => textAt(72, 72 + 15 * index, line)).join(""),
    } = page;
    const widgets = fields.map(([x, y, name, value]) =>
      add(
        `<< /Subtype /Widget /FT /Tx /T ${literal(name)} /V ${literal(value)} /Rect [${x} ${788 - y} ${x + 150} ${804 - y}] >>`,
      ),
    );
    const images = scan ? `/XObject << /Scan ${add(imageOf(scan))} >>` : "";
    const contents = add(stream(`${scan ? "q 612 0 0 792 0 0 cm /Scan Do Q\n" : ""}${content}`));
    return add(
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${contents} /Annots [${widgets.join(" ")}] /Resources << /Font 3 0 R ${images} >> >>`,
    );
  });
  objects[1] = `<< /Type /Pages /Count ${kids.length} /Kids [${kids.join(" ")}] >>`;
  const key = `<${"ab".repeat(32)}>`;
  const lock = locked
    ? `/ID [${key} ${key}] /Encrypt ${add(`<< /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`)}`
    : "";

  let file = "%PDF-1.7\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  file += `${table}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${lock} >>\nstartxref\n${file.length}\n%%EOF\n`;
  return Uint8Array.from(file, (character) => character.charCodeAt(0));
}

// pdf.js turns right-to-left text round letter by letter, and so also the letters inside a ligature, which were in
// order. Arabic has one, of lam and alef, in a great many words.
import { normalizeUnicode, OPS, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { type Piece, RIGHT_TO_LEFT } from "./layout";

const LETTERS = /[\u0590-\u08FF]/g;

/** The shapes that letters take inside a word, and their ligatures. Nobody types these in a search. */
const SHAPES = /[\uFB1D-\uFDFF\uFE70-\uFEFC]/g;

const lettersOf = (text: string): string[] => text.match(LETTERS) ?? [];

/** The pieces of a page's text, with the letters of each ligature back in order. */
export async function withLigaturesMended(pieces: Piece[], page: PDFPageProxy): Promise<Piece[]> {
  if (!pieces.some(({ text }) => RIGHT_TO_LEFT.test(text))) return pieces;
  const { fnArray, argsArray } = await page.getOperatorList();
  const glyphs = fnArray
    .flatMap((operator, index): { unicode?: string }[] =>
      operator === OPS.showText ? argsArray[index][0] : [],
    )
    .map((glyph) => lettersOf(normalizeUnicode(glyph?.unicode ?? "")));
  // Both run from the left, as the page is drawn.
  const drawn = glyphs.flat().join("");
  const mended = glyphs.flatMap((letters) => letters.toReversed());

  let end = 0;
  return pieces.map((piece) => {
    const letters = lettersOf(piece.text).reverse().join("");
    const start = drawn.indexOf(letters, end);
    if (start >= 0) end = start + letters.length;
    let next = end;
    const text = start < 0 ? piece.text : piece.text.replace(LETTERS, (letter) => mended[--next] ?? letter);
    return { ...piece, text: text.replace(SHAPES, (shape) => shape.normalize("NFKC")) };
  });
}

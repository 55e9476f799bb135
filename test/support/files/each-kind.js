// Files that between them need every part of the readers of documents and images.
import { docx } from "./document.js";
import { png } from "./image.js";
import { japaneseAt, pdf } from "./pdf.js";

const FILES = {
  "a.pdf": pdf([{ content: japaneseAt(72, 72, "売上高") }, { scan: "fax" }]),
  "a.docx": docx(["# Costs"]),
  "a.html": "<h1>Prices</h1>",
  "a.png": png({ width: 2400, height: 60 }),
};

/** An expression for a page, which reads them with the `readInput` that it is told how to get, and gives `READINGS`. */
export const readEachKind = (readInput) => `(async () => {
  const read = ${readInput};
  const files = ${JSON.stringify(Object.entries(FILES).map(([name, bytes]) => [name, [...Buffer.from(bytes)]]))};
  const inputs = await Promise.all(files.map(([name, bytes]) => read(new File([new Uint8Array(bytes)], name))));
  const [pdf, docx, html, png] = inputs.map(({ files }) => files.at(-1));
  const pixels = new OffscreenCanvas(2, 1).getContext("2d");
  pixels.drawImage(await createImageBitmap(await pdf.picture(2)), 0, 0, 2, 1);
  const [left, , , , right] = pixels.getImageData(0, 0, 2, 1).data;
  return {
    texts: [await pdf.readLines({ start: 2, end: 2 }), await docx.readLines(), await html.readLines()].flat(),
    scans: pdf.scans,
    scanIsDark: [left < 128, right < 128],
    imageWidth: (await createImageBitmap(await png.picture())).width,
  };
})()`;

export const READINGS = {
  texts: ["売上高", "# Costs", "# Prices"],
  scans: [2],
  scanIsDark: [true, false],
  imageWidth: 2000,
};

import { OPS, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import type { PDFOperatorList } from "pdfjs-dist/types/src/display/api";
import { encode, fitOf, scaled } from "../image/fit";

/** Draws a page, and gives the operators that drew it. Asking for those by themselves would decode its images again. */
async function render(
  page: PDFPageProxy,
  scale: number,
): Promise<{ canvas: OffscreenCanvas; operators?: PDFOperatorList }> {
  const { width, height } = scaled(page.getViewport({ scale: 1 }), scale);
  const canvas = new OffscreenCanvas(width, height);
  let operators: PDFOperatorList | undefined;
  await page.render({
    canvas: canvas as unknown as HTMLCanvasElement,
    viewport: page.getViewport({ scale }),
    operationsFilter(_, all) {
      operators = all;
      return true;
    },
  }).promise;
  return { canvas, operators };
}

/** A page as large as every provider takes it. */
export async function pictureOfPage(page: PDFPageProxy): Promise<Blob> {
  const { scale, strips } = fitOf(page.getViewport({ scale: 1 }));
  return encode((await render(page, scale)).canvas, strips);
}

const THUMBNAIL_SIDE = 200;

/** Whether a page shows anything at all, and the share of it that images cover. */
export async function glanceAt(page: PDFPageProxy): Promise<{ isBlank: boolean; imageShare: number }> {
  const { width, height } = page.getViewport({ scale: 1 });
  const { canvas, operators } = await render(page, THUMBNAIL_SIDE / Math.max(width, height));
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  const pixels = new Uint32Array(context.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  const imageShare = operators ? (areaOfImages(operators) * page.userUnit ** 2) / (width * height) : 0;
  return { isBlank: pixels.every((pixel) => pixel === pixels[0]), imageShare };
}

const IMAGES = [OPS.paintImageXObject, OPS.paintInlineImageXObject, OPS.paintImageMaskXObject];

/** An image fills a square of side 1, which the transforms before it have stretched. */
function areaOfImages({ fnArray, argsArray }: PDFOperatorList): number {
  const stretchOf = ([a = 1, b = 0, c = 0, d = 1]: Iterable<number>): number => Math.abs(a * d - b * c);
  const saved: number[] = [];
  let stretch = 1;
  let area = 0;
  for (const [index, operator] of fnArray.entries()) {
    if (operator === OPS.save || operator === OPS.paintFormXObjectBegin) saved.push(stretch);
    if (operator === OPS.restore || operator === OPS.paintFormXObjectEnd) stretch = saved.pop() ?? 1;
    if (operator === OPS.transform) stretch *= stretchOf(argsArray[index]);
    if (operator === OPS.paintFormXObjectBegin) stretch *= stretchOf(argsArray[index][0] ?? []);
    if (IMAGES.includes(operator)) area += stretch;
  }
  return area;
}

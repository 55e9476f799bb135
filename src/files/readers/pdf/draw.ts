import { AnnotationMode, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { encode, fitOf, scaled } from "../image/fit";

async function render(page: PDFPageProxy, scale: number): Promise<OffscreenCanvas> {
  const { width, height } = scaled(page.getViewport({ scale: 1 }), scale);
  const canvas = new OffscreenCanvas(width, height);
  await page.render({
    canvas: canvas as unknown as HTMLCanvasElement,
    viewport: page.getViewport({ scale }),
    annotationMode: AnnotationMode.ENABLE,
    recordImages: true,
  }).promise;
  return canvas;
}

/** A page as large as every provider takes it. */
export async function pictureOfPage(page: PDFPageProxy): Promise<Blob> {
  const { scale, strips } = fitOf(page.getViewport({ scale: 1 }));
  return encode(await render(page, scale), strips);
}

const THUMBNAIL_SIDE = 200;

/** Whether a page shows anything at all, and the share of it that images cover. */
export async function glanceAt(page: PDFPageProxy): Promise<{ isBlank: boolean; imageShare: number }> {
  const { width, height } = page.getViewport({ scale: 1 });
  const canvas = await render(page, THUMBNAIL_SIDE / Math.max(width, height));
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  const pixels = new Uint32Array(context.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  // Three corners of each image, as shares of the page's width and height.
  const corners: number[] = Array.from(page.imageCoordinates ?? []);
  let imageShare = 0;
  for (let at = 0; at < corners.length; at += 6) {
    const [x = 0, y = 0, x1 = 0, y1 = 0, x2 = 0, y2 = 0] = corners.slice(at, at + 6);
    imageShare += Math.abs((x1 - x) * (y2 - y) - (x2 - x) * (y1 - y));
  }
  return { isBlank: pixels.every((pixel) => pixel === pixels[0]), imageShare };
}

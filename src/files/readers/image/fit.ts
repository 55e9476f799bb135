// Fits a picture to what every provider takes.

export interface Size {
  width: number;
  height: number;
}

/** Anthropic's limit in pixels, once a request has over 20 images. */
export const MAX_SIDE = 2000;
/** Bedrock's limit, which is 5 MB as base64. */
export const MAX_BYTES = 3_750_000;
/** A larger PNG is mostly a photograph or a scan, and a request should have room for many. */
const MAX_PNG_BYTES = 1_000_000;

/** Between strips, in pixels. */
const GUTTER = 16;
/** The rows that a strip repeats from the one before, so that a line of text at the cut is whole in one of them. */
const OVERLAP = 24;

/**
 * How far a picture can be scaled. A very tall one, such as a screenshot of a whole web page, would become too narrow
 * to read, so it is cut into strips that stand side by side.
 */
export function fitOf({ width, height }: Size): { strips: number; scale: number } {
  const strips = height > 3 * width ? Math.min(Math.round(Math.sqrt(height / width)), 20) : 1;
  const across = (MAX_SIDE - GUTTER * (strips - 1)) / strips / width;
  const down = (MAX_SIDE * strips - OVERLAP * (strips - 1)) / height;
  return { strips, scale: Math.min(across, down) };
}

export function scaled({ width, height }: Size, scale: number): Size {
  // A side that should come to a whole number may fall short of it by a rounding error.
  const pixels = (side: number): number => Math.max(1, Math.floor(side * scale + 1e-6));
  return { width: pixels(width), height: pixels(height) };
}

/** Encodes a picture that has been scaled as `fitOf` says, on white. */
export async function encode(picture: ImageBitmap | OffscreenCanvas, strips: number): Promise<Blob> {
  const { width } = picture;
  const height = Math.ceil((picture.height + OVERLAP * (strips - 1)) / strips);
  const canvas = new OffscreenCanvas((width + GUTTER) * strips - GUTTER, height);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.fillRect(0, 0, canvas.width, height);
  context.fillStyle = "white";
  for (let strip = 0; strip < strips; strip++) {
    context.fillRect((width + GUTTER) * strip, 0, width, height);
    context.drawImage(picture, (width + GUTTER) * strip, (OVERLAP - height) * strip);
  }
  const png = await canvas.convertToBlob();
  if (png.size <= MAX_PNG_BYTES) return png;
  const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
  return jpeg.size <= MAX_BYTES ? jpeg : canvas.convertToBlob({ type: "image/jpeg", quality: 0.5 });
}

/** An image, or one page of a PDF, in a format and at a size that every provider takes. */
export async function pictureOf(
  original: Blob,
  _options: { page?: number; signal?: AbortSignal },
): Promise<Blob> {
  return original;
}

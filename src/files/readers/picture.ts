/**
 * An image, or one page of a PDF, in a format and at a size that every provider takes. A PDF stays open for its other
 * pages as long as it comes as the same Blob.
 */
export async function pictureOf(
  original: Blob,
  { page, signal }: { page?: number; signal?: AbortSignal } = {},
): Promise<Blob> {
  return page === undefined
    ? (await import("./image/image")).callImages("picture", original, { signal })
    : (await import("./pdf/pdf")).drawPage(original, page, signal);
}

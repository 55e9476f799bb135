import { invalid } from "../base/errors";
import { dataUrlOf } from "../files/data-url";
import type { RunFiles } from "../files/run-files";
import { Workspace } from "../files/workspace";

/** Above what providers take in one request. */
const MAX_BYTES = 32 * 2 ** 20;

export function checkedDataUrl(attachment: unknown): string {
  if (typeof attachment === "string" && /^data:[^,]+;base64,/.test(attachment)) return attachment;
  throw invalid("An attachment must be a data URL in base64, or for `send`, a File or a Blob.");
}

export async function toDataUrl(attachment: Blob | string): Promise<string> {
  if (!(attachment instanceof Blob)) return checkedDataUrl(attachment);
  if (attachment.size > MAX_BYTES) throw invalid(`An attachment may have ${MAX_BYTES / 2 ** 20} MB.`);
  return dataUrlOf(attachment);
}

/**
 * Checks some paths such as "shot.png" and "scan.pdf#page=3", and gives the way to make those images. That is left
 * until a call has its slot, since a batch may name thousands.
 */
export function imagesAt(
  files: RunFiles,
  places: readonly string[],
): (signal: AbortSignal) => Promise<string[]> {
  const pictures = places.map((place) => {
    const [, path = place, page] = /^(.*)#page=(\d+)$/s.exec(place) ?? [];
    const picture = {
      file: new Workspace(files).file(path),
      page: page === undefined ? undefined : Number(page),
    };
    picture.file.checkPicture(picture.page);
    return picture;
  });
  return (signal) =>
    Promise.all(pictures.map(({ file, page }) => file.picture(page, signal).then(dataUrlOf)));
}

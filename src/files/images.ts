import { dataUrlOf } from "./data-url";
import type { Workspace } from "./workspace";

/**
 * Checks some paths such as "shot.png" and "scan.pdf#page=3", and gives the way to make those images. That is left
 * until a call has its slot, since a batch may name thousands.
 */
export function imagesAt(
  workspace: Workspace,
  places: readonly string[],
): (signal: AbortSignal) => Promise<string[]> {
  const pictures = places.map((place) => {
    const [, path = place, page] = /^(.*)#page=(\d+)$/s.exec(place) ?? [];
    const picture = {
      file: workspace.file(path),
      page: page === undefined ? undefined : Number(page),
    };
    picture.file.checkPicture(picture.page);
    return picture;
  });
  return (signal) =>
    Promise.all(pictures.map(({ file, page }) => file.picture(page, signal).then(dataUrlOf)));
}

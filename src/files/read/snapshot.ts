import { UnreadableFile } from "../reader";
import { OUT_OF_REACH } from "./refusal";

/** A private window keeps a copy in memory, so a larger file is left where it is. */
const MAX_COPIED_BYTES = 2 ** 27;

/** A copy of a file as it is now. A browser refuses a File once it has changed on disk, as a log that is in use soon does. */
export async function snapshotOf(file: File, signal: AbortSignal): Promise<Blob> {
  if (file.size > MAX_COPIED_BYTES) return file;
  const copy = await new Response(file.stream().pipeThrough(new TransformStream(), { signal }))
    .blob()
    .catch(() => undefined);
  if (copy?.size !== file.size) throw new UnreadableFile("damaged", OUT_OF_REACH);
  return new File([copy], file.name, { type: file.type });
}

// The worker's side of `withResources`. pdf.js asks for a decoder in the name of any PDF that is open, so this
// belongs to the job under way, and not to a file.
import { wrap } from "comlink";

/** Gives a font, a decoder or a character map, by pdf.js's name for it. */
type Ask = (name: string) => Promise<Uint8Array | undefined>;

let job: { ask: Ask; failure?: unknown };

export function takeResourcesFrom(port: MessagePort): void {
  job = { ask: wrap<Ask>(port) };
}

/** Throws if a resource could not be fetched. pdf.js goes on without it, and leaves out text or a scan's image. */
export function checkResources(): void {
  if (job.failure) throw job.failure;
}

export class BinaryDataFactory {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    const bytes = await job.ask(filename).catch((error) => {
      job.failure = error;
    });
    if (!bytes) throw new Error(`There is no ${filename}.`);
    return bytes;
  }
}

// Indexes texts. It is all that a plain file needs, and so it is kept apart from the worker that unpacks.
import type { StoredText } from "../contents";
import { type Progress, serve } from "../readers/serve";
import { partOf, summed } from "./advance";
import { contentOf } from "./content";
import { indexLines } from "./line-index";
import { Shelf } from "./shelf";
import { shelveText, type TextFile } from "./text";

const jobs = {
  /** A file that was given by itself. `blobs` are those that follow it. */
  async file(file: Blob, progress: Progress): Promise<TextFile & { blobs: Blob[] }> {
    const shelf = new Shelf(1, file);
    return { ...(await shelveText(file, file.type, shelf, summed(progress))), blobs: await shelf.close() };
  },

  /** Texts that readers have made. `first` is the number of the first of the `blobs`. */
  async made(
    { texts, first }: { texts: (string | Blob)[]; first: number },
    progress: Progress,
  ): Promise<{ stored: StoredText[]; blobs: Blob[] }> {
    const shelf = new Shelf(first);
    const advance = partOf(summed(progress), 1 / texts.length);
    const stored: StoredText[] = [];
    for (const text of texts) {
      const content = typeof text === "string" ? new TextEncoder().encode(text) : await contentOf(text);
      const { odd: _, ...index } = await indexLines(content, true, advance);
      stored.push({ ...(await shelf.put(content)), ...index });
    }
    return { stored, blobs: await shelf.close() };
  },
};

export type TextJobs = typeof jobs;

serve(jobs);

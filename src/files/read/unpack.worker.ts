// Takes apart whatever is not a plain text: folders, archives, and files whose bytes must say what they are.
import { type Remote, releaseProxy } from "comlink";
import { UnreadableFile } from "../reader";
import { type Progress, serve } from "../readers/serve";
import { summed } from "./advance";
import { contentOf } from "./content";
import { BATCH_LENGTH, type Host } from "./found";
import { OUT_OF_REACH, refusalOf } from "./refusal";
import { Shelf } from "./shelf";
import { Unpacker } from "./unpacker";
import { byPath, type Item, type Opened } from "./walk";

const jobs = {
  /** Sends the host what it has found, in the order of the paths. `blobs` are those that follow the input's own. */
  async unpack(
    proxied: Host,
    progress: Progress,
  ): Promise<{ blobs: Blob[]; isFolder: boolean; leftOut: number }> {
    const host = proxied as unknown as Remote<Host>;
    const { file, label, readers } = await host.task();
    const shelf = new Shelf(1, file);
    const unpacker = new Unpacker(shelf, readers);
    const place = { path: "", depth: 0 };
    try {
      if (file) await unpacker.file(file, label, place, summed(progress));
      else
        await unpacker.folder(await itemsIn(host, 0), { ...place, outerType: label.type }, summed(progress));
      const { found, isFolder, leftOut } = unpacker;
      found.sort(byPath);
      for (let start = 0; start < found.length; start += BATCH_LENGTH)
        await host.receive(found.slice(start, start + BATCH_LENGTH));
      return { blobs: await shelf.close(), isFolder, leftOut };
    } catch (error) {
      const { fault, message, oddLine } = refusalOf(error);
      throw new UnreadableFile(fault, message, oddLine);
    } finally {
      shelf.discard();
      host[releaseProxy]();
    }
  },
};

async function itemsIn(host: Remote<Host>, folder: number): Promise<Item[]> {
  const items: Item[] = [];
  for (;;) {
    const batch = await host.list(folder).catch(outOfReach);
    for (const { id, path, isFolder } of batch)
      items.push(isFolder ? { path, list: () => itemsIn(host, id) } : { path, open: () => open(host, id) });
    if (batch.length < BATCH_LENGTH) return items;
  }
}

async function open(host: Remote<Host>, id: number): Promise<Opened> {
  const file = await host.open(id).catch(outOfReach);
  return { content: await contentOf(file), type: file.type };
}

function outOfReach(): never {
  throw new UnreadableFile("damaged", OUT_OF_REACH);
}

export type UnpackJobs = typeof jobs;

serve(jobs);

import type { Remote } from "comlink";
import { sharedThread } from "../../base/threads/shared-thread";
import { type Block, sizeOf } from "./lines";
import type { TextWorker } from "./lines.worker";

/** One call of the worker takes this many bytes or blocks, so that Stop and other calls get their turn in between. */
const BATCH = { bytes: 2 ** 26, blocks: 2000 };
/** A pattern from a model may backtrack for ever. A call gets this long, and more for each byte that it must read. */
const TIMEOUT_MS = 5000;
const TIMEOUT_MS_PER_BYTE = 1e-4;

/** What comes back is copied on the page's own thread, so whole texts come in smaller batches. */
export const RETURNED_BYTES = 2 ** 23;

const inWorker = sharedThread<TextWorker>(() => import("./lines.worker?worker&inline"));

/** Has the worker do some work on these blocks. */
export async function withText<T>(
  blocks: readonly Block[],
  work: (worker: Remote<TextWorker>) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const bytes = blocks.reduce((sum, block) => sum + sizeOf(block), 0);
  try {
    return await inWorker(work, TIMEOUT_MS + bytes * TIMEOUT_MS_PER_BYTE, signal);
  } catch (error) {
    const { WorkerTimeout } = await import("../../base/threads/thread");
    throw error instanceof WorkerTimeout
      ? new Error("It took too long. If there is a pattern, simplify it.")
      : error;
  }
}

/** The text of each of these lists of blocks. */
export async function textsOf(lists: readonly Block[][]): Promise<string[]> {
  const texts = lists.map(() => "");
  const blocks = lists.flatMap((list, file) => list.map((block) => ({ ...block, file })));

  for (const batch of batchesOf(blocks, RETURNED_BYTES)) {
    const parts = await withText(batch, (worker) => worker.texts(batch));
    for (const [index, { file }] of batch.entries()) texts[file] += parts[index] ?? "";
  }
  return texts;
}

/** Blocks in groups that are each one call's worth. */
export function* batchesOf<Item extends Block>(
  blocks: Iterable<Item>,
  maxBytes = BATCH.bytes,
): Generator<Item[]> {
  let batch: Item[] = [];
  let bytes = 0;
  for (const block of blocks) {
    batch.push(block);
    // A string is copied on the page's own thread, where a blob is only handed over.
    bytes += sizeOf(block) * ("text" in block ? 16 : 1);
    if (bytes < maxBytes && batch.length < BATCH.blocks) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

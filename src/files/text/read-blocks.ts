import { chunksOfBlob } from "../../base/chunks";
import { type Block, cutLines, decode, FILE_IS_GONE, sizeOf } from "./lines";

/** Each read of a blob costs a round trip to the browser, so blocks that lie this close together are read as one stream. */
const MAX_GAP_BYTES = 2 ** 20;

type StoredBlock = Extract<Block, { blob: Blob }>;

/** Each block with its text. */
export async function* readBlocks<Item extends Block>(
  blocks: readonly Item[],
): AsyncGenerator<[Item, string]> {
  for (const stretch of stretchesOf(blocks)) {
    const first = stretch[0] as Block;
    const texts =
      "text" in first ? [first.text.replaceAll("\r\n", "\n")] : readStretch(stretch as StoredBlock[]);
    let index = 0;
    for await (const text of texts) {
      const block = stretch[index++] as Item;
      yield [block, partOf(block, text)];
    }
  }
}

function partOf({ part }: Block, text: string): string {
  return part ? `${cutLines(text, 1, { start: part.skip + 1, end: part.skip + part.take })}\n` : text;
}

/** A piece of a string is a stretch by itself. */
function stretchesOf<Item extends Block>(blocks: readonly Item[]): Item[][] {
  const stretches: Item[][] = [];
  for (const block of blocks) {
    const stretch = stretches.at(-1);
    if (stretch && follows(stretch.at(-1) as Block, block)) stretch.push(block);
    else stretches.push([block]);
  }
  return stretches;
}

function follows(last: Block, block: Block): boolean {
  if (!("blob" in last && "blob" in block)) return false;
  return block.blob === last.blob && block.start >= last.end && block.start - last.end <= MAX_GAP_BYTES;
}

async function* readStretch(blocks: StoredBlock[]): AsyncGenerator<string> {
  const { blob, start } = blocks[0] as StoredBlock;
  const chunks = chunksOfBlob(blob.slice(start, blocks.at(-1)?.end), () => new Error(FILE_IS_GONE));
  const buffer = new Uint8Array(Math.max(...blocks.map(sizeOf)));
  let chunk: Uint8Array = new Uint8Array();
  let chunkStart = start;
  try {
    for (const block of blocks) {
      const size = sizeOf(block);
      for (let filled = 0; filled < size; ) {
        const from = block.start + filled - chunkStart;
        const piece = chunk.subarray(from, from + size - filled);
        buffer.set(piece, filled);
        filled += piece.length;
        if (filled === size) break;
        chunkStart += chunk.length;
        const next = await chunks.next();
        if (next.done) throw new Error(FILE_IS_GONE);
        chunk = next.value;
      }
      yield decode(buffer.subarray(0, size));
    }
  } finally {
    await chunks.return(undefined);
  }
}

import { type Block, cutLines, decode, FILE_IS_GONE } from "./lines";

/** Each read of a blob costs a round trip to the browser, so blocks that lie close together are read as one. */
const WINDOW_BYTES = 2 ** 22;

type StoredBlock = Extract<Block, { blob: Blob }>;

/** Each block with its text. The next window of bytes is read while the caller works on this one. */
export async function* readBlocks<Item extends Block>(
  blocks: readonly Item[],
): AsyncGenerator<[Item, string]> {
  const windows = windowsOf(blocks);
  let next = read(windows[0]);
  for (const [index, window] of windows.entries()) {
    const bytes = await next;
    next = read(windows[index + 1]);
    const offset = (window[0] as Partial<StoredBlock>).start ?? 0;
    for (const item of window) {
      const block: Block = item;
      if ("text" in block) yield [item, partOf(block, block.text.replaceAll("\r\n", "\n"))];
      else if (bytes)
        yield [
          item,
          partOf(block, decode(new Uint8Array(bytes, block.start - offset, block.end - block.start))),
        ];
      else throw new Error(FILE_IS_GONE);
    }
  }
}

function partOf({ part }: Block, text: string): string {
  return part ? `${cutLines(text, 1, { start: part.skip + 1, end: part.skip + part.take })}\n` : text;
}

function windowsOf<Item extends Block>(blocks: readonly Item[]): Item[][] {
  const windows: Item[][] = [];
  for (const block of blocks) {
    const window = windows.at(-1);
    if (window && goesOn(window[0] as Block, window.at(-1) as Block, block)) window.push(block);
    else windows.push([block]);
  }
  return windows;
}

function goesOn(first: Block, last: Block, block: Block): boolean {
  if (!("blob" in first && "blob" in last && "blob" in block)) return false;
  return block.blob === first.blob && block.start >= last.end && block.end - first.start <= WINDOW_BYTES;
}

async function read(window: readonly Block[] = []): Promise<ArrayBuffer | undefined> {
  const [first] = window;
  if (!first || "text" in first) return undefined;
  const { end } = window.at(-1) as StoredBlock;
  return first.blob
    .slice(first.start, end)
    .arrayBuffer()
    .catch(() => undefined);
}

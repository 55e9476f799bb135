// Each piece of a file or of a long text is stored once, under its hash, and is deleted with its last use.
import { joined } from "../blob-hashes";
import { type Piece, rangeOf, type Span, type Transaction, type Use } from "./database";

/** How many requests are made in one task. A folder may need thousands. */
const REQUESTS_AT_ONCE = 200;

type AnyTransaction = Transaction<"readonly"> | Transaction<"readwrite">;

export async function getPiece(tx: Transaction<"readonly">, hash: string): Promise<Piece> {
  const piece = await tx.objectStore("pieces").get(hash);
  if (piece === undefined) throw new Error("Part of a file or of a long text is missing.");
  return piece;
}

/** Those of the pieces that the store lacks. */
export async function missingOf(
  tx: AnyTransaction,
  pieces: Iterable<[string, Piece]>,
): Promise<[string, Piece][]> {
  const all = [...pieces];
  const found = await inGroups(all, ([hash]) => tx.objectStore("pieces").getKey(hash));
  return all.filter((_, index) => found[index] === undefined);
}

/** Stores the uses, and those of their pieces that are not stored yet. */
export async function putUses(
  tx: Transaction<"readwrite">,
  uses: Use[],
  pieces: Iterable<[string, Piece]>,
): Promise<void> {
  for (const [hash, piece] of await missingOf(tx, pieces)) await tx.objectStore("pieces").put(piece, hash);
  await inGroups(uses, (use) => tx.objectStore("uses").put(use));
}

export function usesIn(tx: AnyTransaction, span: Span): Promise<Use[]> {
  return tx.objectStore("uses").getAll(rangeOf(span));
}

/** Deletes the uses of some lines, and the pieces that nothing else uses. */
export async function freeUses(tx: Transaction<"readwrite">, span: Span): Promise<void> {
  const hashes = new Set((await usesIn(tx, span)).flatMap((use) => use.hashes));
  await tx.objectStore("uses").delete(rangeOf(span));
  await inGroups([...hashes], async (hash) => {
    if (!(await tx.objectStore("uses").index("hashes").getKey(hash)))
      await tx.objectStore("pieces").delete(hash);
  });
}

/** Puts the store's own blobs into a journal's map. Unlike a File, those stay as they are whatever happens on disk. */
export async function readBlobs(
  tx: Transaction<"readonly">,
  uses: Use[],
  into: Map<string, Blob>,
): Promise<void> {
  await inGroups([...new Map(uses.flatMap(({ blobs = [] }) => blobs))], async ([key, hashes]) => {
    const slices = await inGroups(hashes, (hash) => getPiece(tx, hash));
    into.set(key, joined(slices as Blob[], hashes));
  });
}

async function inGroups<Item, Result>(
  items: Item[],
  request: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += REQUESTS_AT_ONCE)
    results.push(...(await Promise.all(items.slice(start, start + REQUESTS_AT_ONCE).map(request))));
  return results;
}
